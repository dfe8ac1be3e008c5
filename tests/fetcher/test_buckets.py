"""Models from S3 and from Google Cloud Storage, through their real clients."""

import sys

import pytest

from pulumi_raycluster.fetcher.sources import Gcs
from tests.fetcher.orders import FILES, RETRAINED, WEIGHTS, noise, sizes, wanted
from tests.fetcher.servers import Bucket, serving

only_s3 = pytest.mark.parametrize("bucket", ["s3"], indirect=True)


@pytest.fixture(params=["s3", "gs"])
def bucket(request, monkeypatch):
    bucket = Bucket()
    bucket.scheme, bucket.source = request.param, f"{request.param}://weights/chat"
    bucket.put(FILES)
    monkeypatch.setattr(Gcs, "_PART_BYTES", 2**16)
    with serving(getattr(bucket, request.param)) as url:
        monkeypatch.setenv("AWS_ENDPOINT_URL", url)
        monkeypatch.setenv("STORAGE_EMULATOR_HOST", url)
        yield bucket


def test_it_gets_each_file_under_the_prefix_once(bucket, volume):
    odd = {"a b+c%41 é&.txt": b"odd", "empty": b""}
    bucket.put(odd | {"": b"", "tokenizer/": b"", "notes.md": b"left out"})
    bucket.put({"other.bin": b"of a neighbour"}, prefix="chat-2/")
    volume.fill(wanted(bucket.source, exclude=["*.md"]))
    assert volume.files() == FILES | odd
    assert dict(bucket.sent) == {name: size for name, size in sizes(FILES | odd).items() if size}
    assert bucket.logins == {None}


def test_a_pin_holds_for_as_long_as_the_cache_or_the_bucket_has_its_files(bucket, volume):
    pinned = wanted(bucket.source, pin=volume.fill(wanted(bucket.source)))
    volume.fill()
    assert volume.fill(pinned) == pinned["pin"]
    bucket.put(RETRAINED)
    volume.fill(pinned)
    assert volume.files() == FILES
    volume.fill()
    refusal = volume.refusal(pinned)
    assert ("has changed since it was pinned" in refusal, "`pin_token`" in refusal) == (True, True)
    assert volume.folders() == set()


def test_a_new_version_downloads_only_what_has_changed(bucket, volume):
    first = volume.fill(wanted(bucket.source))
    bucket.put(RETRAINED)
    assert volume.fill(wanted(bucket.source, "api-new")) != first
    assert (volume.files("api-new"), bucket.sent) == (RETRAINED, sizes(FILES) | {WEIGHTS: 400_000})


def test_versions_are_not_mixed_when_an_object_changes_during_the_download(bucket, volume):
    bucket.changes = RETRAINED
    assert "it has changed during the download. Next: run `up` again." in volume.refusal(wanted(bucket.source))
    assert "api-chat" not in volume.folders()


@only_s3
def test_a_cut_connection_is_taken_up_where_it_ended(bucket, volume):
    bucket.put(large := {WEIGHTS: noise(2**22)})
    bucket.cuts = {WEIGHTS}
    volume.fill(wanted(bucket.source))
    assert (volume.files(), bucket.sent[WEIGHTS], bucket.cuts) == (FILES | large, 2**22, set())


@only_s3
def test_credentials_are_used_where_there_are_some(bucket, volume, monkeypatch):
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "made-up")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "made-up-too")
    volume.fill(wanted(bucket.source))
    assert {"Credential=made-up/" in login for login in bucket.logins} == {True}


def test_a_wrong_bucket_or_prefix_is_refused(bucket, volume):
    assert "does not exist" in volume.refusal(wanted(f"{bucket.scheme}://other/chat"))
    assert "A bucket's source is a folder" in volume.refusal(wanted(f"{bucket.source}/{WEIGHTS}"))


@pytest.mark.parametrize("bucket", ["gs"], indirect=True)
@pytest.mark.parametrize("name", ["../up", "/top", "a//b", "tokenizer", "é" * 128, "a\0b"], ids=range(6))
def test_a_name_that_no_folder_can_hold_is_refused(bucket, volume, name):
    bucket.put({name: b"x"})
    assert f"its file {name!r} cannot be kept in a folder" in volume.refusal(wanted(bucket.source))
    assert volume.folders() == set()


def test_an_image_without_the_client_is_told_which_to_install(bucket, volume, monkeypatch):
    module, package = {"s3": ("boto3", "boto3"), "gs": ("google.cloud.storage", "google-cloud-storage")}[bucket.scheme]
    monkeypatch.setitem(sys.modules, module, None)
    assert f"the head's image lacks {package}." in volume.refusal(wanted(bucket.source))
