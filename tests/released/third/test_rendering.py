import json
from pathlib import Path

import pytest
import yaml

from tests.released.second.components import components as earlier_components
from tests.released.third.components import components
from tests.rendering import packed, rendering, secret

COMPONENTS = earlier_components(secret, packed) | components(secret, packed)


@pytest.mark.parametrize("name", COMPONENTS)
def test_render_version_3_gives_the_same_children_objects_and_digests(name):
    recorded = yaml.safe_load(Path(__file__).with_name(f"{name}.v3.yaml").read_text())
    assert json.loads(json.dumps(rendering({"name": name, **COMPONENTS[name][1]}, render_version=3))) == recorded
