import sklearn_rough

project = "sklearn_rough"
release = sklearn_rough.__version__
extensions = ["myst_parser", "numpydoc", "sphinx.ext.autodoc", "sphinx.ext.autosummary"]
exclude_patterns = ["_build"]
html_theme = "furo"
html_show_copyright = False
default_role = "literal"

myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3
autodoc_default_options = {"members": True}
autodoc_typehints = "none"
autodoc_member_order = "bysource"
numpydoc_show_class_members = False
# Every parameter of every public name is documented, and none that does not exist.
numpydoc_validation_checks = {"GL08", "PR01", "PR02", "PR04", "PR07"}
