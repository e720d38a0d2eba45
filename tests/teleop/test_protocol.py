import contextlib
import json
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mate_envs.base.errors import InputError
from mate_teleop.protocol import Refusal, encode, parse
from mate_teleop.server.ice import ice_server

POSE = [0, 1.6, 0, 0, 0, 0, 1]
INPUT = {
    "type": "input",
    "seq": 1,
    "frame": 1,
    "head": POSE,
    "left": {"pose": POSE},
    "right": {"trigger": 1},
}
HELLO = {
    "type": "hello",
    "protocol": 1,
    "token": "",
    "automated": True,
    "name": "a",
    "device": "b",
    "client": "12345678",
}
ANYTHING = st.recursive(
    st.none()
    | st.booleans()
    | st.floats()
    | st.integers(-(10**400), 10**400)
    | st.text(st.characters()),
    lambda inner: (
        st.lists(inner, max_size=7)
        | st.dictionaries(st.sampled_from(["pose", "stick", "trigger"]), inner)
    ),
)


@settings(max_examples=300)
@given(st.sampled_from([(each, key) for each in (INPUT, HELLO) for key in each]), ANYTHING)
def test_any_value_in_any_field_is_refused_or_can_be_sent_on(place, value):
    message, key = place
    with contextlib.suppress(Refusal):
        parsed = parse(json.dumps(message | {key: value}))
        assert parse(encode(parsed)) == parsed


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        (INPUT | {"head": [math.nan, *POSE[1:]]}, r"a pose is .* not \[nan"),
        (INPUT | {"left": {"pose": [*POSE[:3], 0, 0, 0, 0]}}, r"unit quaternion.*\$\.left"),
        (INPUT | {"left": {"pose": [math.inf, *POSE[1:]]}}, r"inf.*\$\.left"),
        (INPUT | {"right": {"trigger": math.nan}}, r"\$\.right\.trigger"),
        (INPUT | {"right": {"stick": [0, 2]}}, r"\$\.right\.stick\[1\]"),
        (INPUT | {"head": POSE[:6]}, "length 7"),
        (INPUT | {"lean": 1.1}, r"\$\.lean"),
        (INPUT | {"lean": math.nan}, r"\$\.lean"),
        (HELLO | {"name": "a\x1b[2J"}, "name must be printable"),
        (HELLO | {"protocol": 2, "name": None}, "speaks protocol 1"),
        ({key: value for key, value in HELLO.items() if key != "automated"}, "automated"),
        ({"type": "dance"}, "dance"),
    ],
)
def test_a_refusal_names_the_cause(message, cause):
    with pytest.raises(Refusal, match=cause):
        parse(json.dumps(message))


def test_fields_of_later_clients_are_passed_over():
    assert parse(json.dumps(INPUT | {"eyes": 1})) == parse(json.dumps(INPUT))


def test_ice_servers_are_read_as_browsers_take_them():
    assert ice_server("stun:example.org:3478") == {"urls": "stun:example.org:3478"}
    assert ice_server("turns:me:p@ss%2F@example.org?transport=tcp") == {
        "urls": "turns:example.org?transport=tcp",
        "username": "me",
        "credential": "p@ss/",
    }
    for text in ("example.org", "turn:example.org", "stun:me:secret@example.org"):
        with pytest.raises(InputError, match="stun:HOST"):
            ice_server(text)
