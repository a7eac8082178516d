from pathlib import Path

import pytest

from hccr_desktop import ReadError
from hccr_desktop.runs.loading import list_bundled_recipes, load_recipe, serialize_recipe


@pytest.mark.parametrize("name", list_bundled_recipes())
def test_recipes_load_with_a_bom_and_crlf(tmp_path, name):
    text = list_bundled_recipes()[name].read_text(encoding="utf-8")
    (tmp_path / f"{name}.toml").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert load_recipe(tmp_path / f"{name}.toml") == load_recipe(name)


def test_recipe_overrides_the_keys_of_the_recipe_that_it_extends(tmp_path):
    (tmp_path / "child.toml").write_text('extends = "demo"\n[train]\nsteps = 7\n')
    child, demo = load_recipe(tmp_path / "child.toml"), load_recipe("demo")
    assert (child.name, child.train.steps, child.train.batch_size, child.data) == ("child", 7, 64, demo.data)
    (tmp_path / "child.toml").write_text('extends = "child.toml"\n')
    with pytest.raises(ReadError, match="extends itself"):
        load_recipe(tmp_path / "child.toml")


def test_serialized_recipe_loads_unchanged_unless_its_format_is_newer(tmp_path):
    path, recipe = tmp_path / "recipe.toml", load_recipe("demo", {"train.steps": 7})
    path.write_text(text := serialize_recipe(recipe), encoding="utf-8")
    assert load_recipe(path) == recipe
    path.write_text(text.replace("format = 1", "format = 99"), encoding="utf-8")
    with pytest.raises(ReadError, match="needs a newer version"):
        load_recipe(path)


def test_every_recipe_key_is_documented():
    text = (Path(__file__).parents[2] / "docs" / "recipes.md").read_text(encoding="utf-8")
    document = load_recipe("extended").model_dump()
    sections = [value for value in document.values() if isinstance(value, dict)] + document["data"]["sources"]
    assert [key for section in (document, *sections) for key in section if f"`{key}`" not in text] == []
