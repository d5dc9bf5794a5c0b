import re

from hypothesis import example, given
from hypothesis import strategies as st

from dockline.agents.model.tool_specs import OfferedTools
from dockline.formats.tools import ToolSpec

NAMES = st.one_of(
    st.text("a._é1", max_size=3),
    st.text("ab.", max_size=2).map(lambda end: "x" * 63 + end),
    st.sampled_from(["refuse", "clarify", "dockline_refuse", "dockline.refuse"]),
)


def menu(*names):
    return OfferedTools([ToolSpec(name, name, {"type": "object"}) for name in names])


def offered(menu):
    return [tool["name"] for tool in menu.specs]


@given(st.lists(NAMES, unique=True))
@example(["a.b", "a_b", "a b"])
def test_every_tool_gets_an_acceptable_name_of_its_own_that_maps_back(names):
    made = menu(*names)
    assert len(set(offered(made))) == len(names) + 3
    assert all(re.fullmatch("[A-Za-z_][A-Za-z0-9_-]{0,63}", name) for name in offered(made))
    assert [made.tool_called(name) for name in offered(made) if name not in made.outcomes] == sorted(names)
    assert made.specs == menu(*reversed(names)).specs


def test_the_service_keeps_its_names_and_a_control_tool_gives_way():
    made = menu("escalate", "a_b", "a.b", "c.d")
    assert re.fullmatch("a_b_[0-9a-f]{8}", offered(made)[0])
    assert offered(made)[1:] == ["a_b", "c_d", "escalate", "clarify", "refuse", "dockline_escalate"]
    assert made.outcomes["dockline_escalate"] == "escalate"


def test_a_schema_with_no_properties_gets_them():
    assert menu("a").specs[0]["parameters"] == {"type": "object", "properties": {}}
