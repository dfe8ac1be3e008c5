"""A resource that stands for an image build: its value is unknown in a preview that replaces it, and it can fail."""

from pulumi import dynamic


class Provider(dynamic.ResourceProvider):
    def diff(self, _id, olds, news):
        changed = olds["build"] != news["build"]
        return dynamic.DiffResult(changes=changed, replaces=["build"] if changed else [])

    def create(self, props):
        if props["build"] == "broken":
            raise RuntimeError("the build failed")
        return dynamic.CreateResult(str(props["build"]), {**props, "value": props["result"]})


class Upstream(dynamic.Resource):
    def __init__(self, build, result):
        super().__init__(Provider(), "upstream", {"build": build, "result": result, "value": None})
