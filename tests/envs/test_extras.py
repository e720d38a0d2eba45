import json
import shlex

import pytest

from tests.helpers import python


@pytest.mark.parametrize(
    ("origin", "words"),
    [
        (
            {"url": "file:///my%20cl%C3%B6ne", "dir_info": {"editable": True}},
            ["-e", "/my clöne[ray]"],
        ),
        ({"url": "file:///a/mate.whl", "archive_info": {}}, ["/a/mate.whl[ray]"]),
        (
            {"url": "https://a.example/m.whl", "archive_info": {}},
            ["mate-humanoid[ray] @ https://a.example/m.whl"],
        ),
        (
            {"url": "file:///a/m", "vcs_info": {"vcs": "git", "commit_id": "ab12"}},
            ["mate-humanoid[ray] @ git+file:///a/m@ab12"],
        ),
    ],
)
def test_an_extra_is_installed_from_where_mate_came(tmp_path, origin, words):
    (folder := tmp_path / "mate_humanoid-0.dist-info").mkdir()
    (folder / "METADATA").write_text("Name: mate-humanoid\nVersion: 0\n")
    (folder / "direct_url.json").write_text(json.dumps(origin))
    advice = python(
        "from mate_envs.base.extras import missing; print(missing('ray', 'It', 'json', 'no_such'))"
    ).stdout
    assert advice.startswith("It needs no_such. ")
    assert shlex.split(advice.split("`")[1]) == ["pip", "install", *words]
