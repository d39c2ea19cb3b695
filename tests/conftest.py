import os

import pytest
from hypothesis import HealthCheck, settings

import suite

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=int(os.environ.get("SKLEARN_ROUGH_EXAMPLES", 60)),
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture
def data():
    """The module that loads the public data sets."""
    if suite.FOLDER is None:
        pytest.skip("set SKLEARN_ROUGH_DATA to the folder of public data sets")
    return suite
