"""Models from a hub: which version, which files, and what a user is told."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.fetcher.orders import FILES, REPOSITORY, RETRAINED, SOURCE, WEIGHTS, contents, noise, sizes, wanted
from tests.fetcher.servers import serving

TOKEN = "hf_opensesame"


def test_it_gets_each_file_once_and_shows_the_bytes_and_the_rate(hub, volume):
    assert volume.fill(wanted()) == hub.first
    assert (volume.files(), hub.sent()) == (FILES, sizes(FILES))
    assert (volume.folders(), volume.parts()) == ({"api-chat"}, [])
    assert volume.shown[0] == f"resolving {SOURCE}"
    assert volume.shown[-1].startswith("fetching chat: 200.0 kB of 200.0 kB at ")


def test_the_hubs_own_client_gets_the_same_files(hub, volume, tmp_path):
    # It reads its settings when it is imported.
    script = f"import huggingface_hub; print(huggingface_hub.snapshot_download({REPOSITORY!r}))"
    own = {"HF_HUB_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_XET": "1", "HF_HUB_DISABLE_UPDATE_CHECK": "1"}
    printed = subprocess.check_output([sys.executable, "-c", script], env=os.environ | own, text=True, timeout=120)
    snapshot = tmp_path / printed.strip()
    assert (snapshot.name, contents(snapshot)) == (volume.fill(wanted()), volume.files())


def test_a_revision_is_a_branch_or_a_commit(hub, volume):
    second = hub.push(REPOSITORY, RETRAINED, branch="next")
    assert volume.fill(wanted(f"{SOURCE}@next")) == second
    assert volume.files() == RETRAINED
    assert volume.fill(wanted(f"{SOURCE}@{hub.first}", "api-old")) == hub.first
    assert volume.files("api-old") == FILES


@pytest.mark.parametrize("is_told", [True, False])
def test_a_branch_that_moves_changes_nothing(hub, volume, is_told):
    volume.fill(wanted())
    hub.push(REPOSITORY, RETRAINED)
    assert volume.fill(wanted(pin=hub.first if is_told else None)) == hub.first
    assert volume.files() == FILES


def test_a_pruned_model_comes_back_at_its_pin(hub, volume):
    volume.fill(wanted())
    volume.fill()
    assert volume.folders() == set()
    hub.push(REPOSITORY, RETRAINED)
    assert volume.fill(wanted(pin=hub.first)) == hub.first
    assert volume.files() == FILES


def test_a_pin_that_the_hub_has_lost_says_how_to_move_it(volume):
    assert "change the model's `pin_token`" in volume.refusal(wanted(pin="0" * 40))


def test_a_new_version_downloads_only_what_has_changed_even_if_the_old_one_goes(hub, volume):
    volume.fill(wanted())
    second = hub.push(REPOSITORY, RETRAINED)
    assert volume.fill(wanted(folder="api-new")) == second
    assert (volume.folders(), volume.files("api-new")) == ({"api-new"}, RETRAINED)
    assert hub.sent() == sizes(FILES) | {WEIGHTS: 400_000}


def test_a_whole_model_needs_no_source(hub, volume):
    volume.fill(wanted())
    shutil.rmtree(hub.folder / REPOSITORY)
    assert volume.fill(wanted(pin=hub.first)) == hub.first


@pytest.mark.parametrize(
    ("patterns", "names"),
    [
        ({"include": ["*.json", "*.txt"]}, {"config.json", "tokenizer/vocab.txt"}),
        ({"include": ["tokenizer/"]}, {"tokenizer/vocab.txt"}),
        ({"exclude": ["*.safetensors"]}, {"config.json", "tokenizer/vocab.txt"}),
        ({"include": ["*o*"], "exclude": ["tokenizer/", "*.JSON"]}, {"config.json", WEIGHTS}),
    ],
)
def test_patterns_choose_the_files(volume, patterns, names):
    volume.fill(wanted(**patterns))
    assert set(volume.files()) == names


@pytest.mark.parametrize(
    ("one_format", "kept", "left_out"),
    [
        (True, [WEIGHTS, "2_Dense/pytorch_model.bin"], ["pytorch_model.bin", "onnx/a.json", "original/a.pth", "a.h5"]),
        (True, ["pytorch_model.bin"], []),
        (True, ["pytorch_model.bin", f"adapter/{WEIGHTS}"], []),
        (False, [WEIGHTS, "pytorch_model.bin"], []),
    ],
)
def test_one_format_leaves_out_only_weights_that_safetensors_replace(hub, volume, one_format, kept, left_out):
    hub.push(REPOSITORY, {name: name.encode() for name in kept + left_out})
    volume.fill(wanted(one_format=one_format))
    assert set(volume.files()) == set(kept)


def test_odd_names_empty_files_and_twins(hub, volume):
    files = {name: noise(70_000, name) for name in ("a b+c.bin", "100%25 #1?.bin", "模型/é.bin", ".hidden", "[a]*")}
    files |= {"empty": b"", "deep/er/empty.json": b"", "twin-1": noise(70_000), "twin-2": noise(70_000)}
    hub.push(REPOSITORY, files)
    volume.fill(wanted())
    assert (volume.files(), hub.sent().total()) == (files, 6 * 70_000)


@pytest.mark.parametrize(
    ("model", "told"),
    [
        (wanted("hf://acme/chta"), "from hf://acme/chta: the hub has no such repository, or it is private"),
        (wanted(f"{SOURCE}@v2"), "the repository has no revision 'v2'. Next: check the name"),
        (wanted(include=["*.gguf"]), "the patterns leave none of its files, such as config.json."),
    ],
)
def test_a_wrong_source_is_refused_with_its_cause(volume, model, told):
    assert told in volume.refusal(model)
    assert volume.folders() == set()


@pytest.mark.parametrize(
    ("token", "told"),
    [
        ("", "it is gated, and there is no token."),
        ("hf_wrongone", "it is gated, and the token does not open it."),
        ("hf_wrongone\nhf_other", "the token holds a line break"),
        ("“hf_wrongone”", "another character that no token has"),
    ],
)
def test_a_gated_model_asks_for_a_token_and_never_shows_one(hub, volume, monkeypatch, token, told):
    hub.push(REPOSITORY, FILES, token=TOKEN)
    monkeypatch.setenv("HF_TOKEN", token)
    refusal = volume.refusal(wanted())
    assert told in refusal
    assert "set HF_TOKEN in `model_cache.env`" in refusal
    assert "wrongone" not in refusal + str(volume.shown)


@pytest.mark.parametrize("variable", ["HF_TOKEN", "HUGGING_FACE_HUB_TOKEN", "HF_TOKEN_PATH"])
def test_a_token_opens_a_gated_model_and_stays_off_the_volume(hub, volume, monkeypatch, tmp_path, variable):
    hub.push(REPOSITORY, FILES, token=TOKEN)
    (tmp_path / "token").write_text(f"{TOKEN}\n")
    monkeypatch.setenv(variable, str(tmp_path / "token") if variable == "HF_TOKEN_PATH" else f"{TOKEN}\n")
    volume.fill(wanted())
    assert volume.files() == FILES
    assert TOKEN not in str(contents(volume.root)) + str(volume.shown)


def test_a_token_that_turns_up_in_an_error_is_blanked_out(volume, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", TOKEN)
    assert "has no revision '[secret]'" in volume.refusal(wanted(f"{SOURCE}@{TOKEN}"))


def mirror(for_files):
    listing = 200, {}, b'{"sha": "abc", "siblings": [{"rfilename": "a.bin"}]}'
    return serving(lambda request: listing if request.path.startswith("/api/") else for_files)


def test_a_cdn_gets_no_token_and_its_refusal_is_not_blamed_on_the_name(volume, monkeypatch):
    logins = []
    with (
        serving(lambda request: logins.append(request.headers["Authorization"]) or (403, {}, b"")) as cdn,
        mirror((302, {"Location": f"{cdn}/a?Signature=unguessable"}, b"")) as url,
    ):
        monkeypatch.setenv("HF_ENDPOINT", url)
        monkeypatch.setenv("HF_TOKEN", TOKEN)
        refusal = volume.refusal(wanted())
    assert "127.0.0.1 answers 403 Forbidden." in refusal
    assert ("unguessable" in refusal, logins) == (False, [None])


def test_a_file_that_a_mirror_lacks_is_named(volume, monkeypatch):
    with mirror((404, {"X-Error-Code": "EntryNotFound"}, b"")) as url:
        monkeypatch.setenv("HF_ENDPOINT", url)
        assert "the hub lists a.bin, and does not have it." in volume.refusal(wanted())


def test_a_mirror_need_not_give_checksums(volume, monkeypatch):
    with mirror((200, {}, b"weights")) as url:
        monkeypatch.setenv("HF_ENDPOINT", url)
        volume.fill(wanted())
    assert volume.files() == {"a.bin": b"weights"}


@pytest.mark.parametrize("status", [429, 503])
def test_a_hub_in_trouble_is_asked_again_and_then_given_up(volume, monkeypatch, status):
    asked = []
    with serving(lambda request: asked.append(request.path) or (status, {}, b"")) as url:
        monkeypatch.setenv("HF_ENDPOINT", url)
        refusal = volume.refusal(wanted())
    assert f"answers {status}" in refusal
    assert ("check that pods can reach the source" in refusal, len(asked)) == (True, 3)
