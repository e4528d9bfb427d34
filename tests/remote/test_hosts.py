import pytest

from fullbore.core import FullboreError
from fullbore.core.launch.remote.hosts import configured_hosts, parse_host


@pytest.mark.parametrize(
    ("text", "destination", "folder"),
    [
        ("big", "big", ""),
        ("ada@node-1.lab:~/my work: 2", "ada@node-1.lab", "~/my work: 2"),
        ("ada@[::1]:/data", "ada@::1", "/data"),
        ("ssh://ada@big:2222", "ssh://ada@big:2222", ""),
    ],
)
def test_a_host_is_written_as_for_scp(text, destination, folder):
    assert parse_host(text) == (destination, folder)


@pytest.mark.parametrize("text", ["", "-oProxyCommand=x", "a b", "a;b", "$(x)", "a\nb", 7])
def test_what_ssh_or_a_shell_could_act_on_is_no_host(text):
    with pytest.raises(FullboreError, match="A host is"):
        parse_host(text)


def test_hosts_come_from_the_config_and_its_includes_without_patterns(tmp_path):
    (tmp_path / "more").mkdir()
    (tmp_path / "more" / "lab").write_text('host="gpu"\nInclude config\n')
    (tmp_path / "config").write_text(
        "Include more/*\nHost big small # old\n HostName x\nHost *.lab !a\nHost '"
    )
    assert configured_hosts(tmp_path / "config") == ["gpu", "big", "small"]
    assert configured_hosts(tmp_path / "missing") == []
