import pytest

from benchmarks import kills


@pytest.mark.parametrize("scenario", [kills.adding, kills.removing])
def test_kills_at_random_moments_lose_nothing(scenario, tmp_path, search_models):
    assert kills.trials(scenario, 2, tmp_path, seed=7) == {"same": 2}
