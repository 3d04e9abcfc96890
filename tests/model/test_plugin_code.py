from glyphforge.model.plugin_code import own_modules


def test_a_library_in_a_folder_of_any_name_is_not_the_plugins_own_code(tmp_path, monkeypatch):
    files = {
        "mine/a_plugin.py": "import a_helper, a_library.part",
        "mine/a_helper.py": "",
        "libs/a_library/__init__.py": "",
        "libs/a_library/part.py": "",
        "libs/a_library-1.dist-info/RECORD": "",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    for folder in ("mine", "libs"):
        monkeypatch.syspath_prepend(tmp_path / folder)
    assert own_modules("a_plugin").keys() == {"a_plugin", "a_helper"}
