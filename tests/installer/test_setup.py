import environment
import pytest
import qt_libraries

from hccr_desktop.extras import build_pip_commands


@pytest.mark.parametrize(
    ("platform", "has_gpu", "has_torch", "index_suffix"),
    [
        ("linux", False, False, "/cpu"),
        ("linux", False, True, None),
        ("linux", True, False, None),
        ("win32", True, False, "/cu130"),
        ("darwin", False, False, None),
    ],
)
def test_pip_commands_select_torch_build_for_platform(platform, has_gpu, has_torch, index_suffix):
    *torch_commands, extra_command = build_pip_commands("train", platform, has_gpu, has_torch)
    assert [command[-2].endswith(index_suffix) for command in torch_commands] == ([True] if index_suffix else [])
    assert any(name.startswith("numba") for name in extra_command)
    assert not any(name.startswith(("pytest", "PySide")) for name in extra_command)


def test_find_python_requires_the_pinned_version(monkeypatch):
    monkeypatch.setattr("sys.version", "3.99.0 (main)")
    monkeypatch.setattr("sys.platform", "linux")
    monkeypatch.setattr("shutil.which", lambda name: name)
    assert environment.find_python() == [f"python{environment.PYTHON_VERSION}"]
    monkeypatch.setattr("shutil.which", lambda name: None)
    with pytest.raises(SystemExit, match=f"requires Python {environment.PYTHON_VERSION}, got 3.99.0"):
        environment.find_python()


@pytest.mark.parametrize("answer", ["y", ""])
def test_sudo_requires_confirmation(monkeypatch, answer):
    executed_commands = []
    monkeypatch.setattr(qt_libraries, "_can_load_library", lambda library: "cursor" not in library)
    monkeypatch.setattr("sys.platform", "linux")
    monkeypatch.setattr("shutil.which", lambda name: name == "apt-get")
    monkeypatch.setattr("os.geteuid", lambda: 1000, raising=False)
    monkeypatch.setattr("sys.stdin.isatty", lambda: True)
    monkeypatch.setattr("builtins.input", lambda _: answer)
    monkeypatch.setattr("subprocess.call", lambda command, **_: executed_commands.append(command))
    if answer:
        qt_libraries.ensure_qt_libraries()
        assert (executed_commands[-1][0], executed_commands[-1][-1]) == ("sudo", "libxcb-cursor0")
    else:
        with pytest.raises(SystemExit):
            qt_libraries.ensure_qt_libraries()
        assert not executed_commands
