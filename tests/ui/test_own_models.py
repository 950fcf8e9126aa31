import pytest

from tests.support.networks import STORED
from tests.ui.driver import BRIDGE


@pytest.mark.parametrize(("name", "family"), [("liquid-1", "Liquid"), ("fem-1", "FEM")])
def test_a_model_of_our_own_is_chosen_listed_and_answers(user, name, family):
    user.add(user.write("bridge.txt", BRIDGE))
    user.window.open_settings("Models")
    page = user.window.settings.models
    user.until(lambda: page.offers)
    page.use_own(str(STORED / name))
    user.until(lambda: page.offers[-1].is_own and name in page.current.text())
    assert page.offers[-1].title == f"{name} ({family}, experimental)"
    user.window.settings.close()
    answer = user.ask("When did the harbour bridge open?").answer
    assert (answer.model, answer.route) == (name, "local") and "1932" in answer.citations[0].quote
