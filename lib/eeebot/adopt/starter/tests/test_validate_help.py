from scripts.validate_help import findings


def test_a_command_needs_a_usage_and_a_module_does_not(tmp_path):
    (tmp_path / "module.py").write_text("ANSWER = 42\n")
    (tmp_path / "mute.py").write_text("if __name__ == '__main__':\n    pass\n")
    assert findings(tmp_path) == [f"{tmp_path / 'mute.py'}: --help prints no usage"]
