import os

from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=int(os.environ.get("SKLEARN_ROUGH_EXAMPLES", 60)),
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


# These fit whole estimators many times over, so the quick run leaves them out.
SLOW_FILES = {
    "test_confirmation",
    "test_constraints",
    "test_discretizer",
    "test_fuzzy",
    "test_noise",
    "test_plot",
    "test_repeated_rows",
    "test_selection",
    "test_sklearn",
    "test_sql",
    "test_untidy",
}


def pytest_itemcollected(item):
    if item.path.stem in SLOW_FILES:
        item.add_marker("slow")
