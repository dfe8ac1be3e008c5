"""An imported entrypoint is run as Ray runs it, by /bin/sh, with stubs in the place of the programs."""

import json
import shlex
import subprocess

import pytest

from tests.kuberay.manifests import arguments, cluster, env, errors, from_secret, head, job, notices

OLD, NEW, UNKNOWN = "rayproject/ray:2.52.0", "rayproject/ray:2.61.0", "own/trainer:1"
STUB = """#!/bin/sh
line=$(printf '%s|' "${0##*/}" "$@")
echo "${line%|}" >> "$CALLS"
[ "${0##*/}" != "$FAILING" ] || exit 7
"""
#: In the place of `ray job submit`, it writes down the words that it was given.
SUBMIT = """submit() { printf '%s\\0' "$@" > words; }; submit """


@pytest.fixture
def run(tmp_path):
    for name in ("prepare", "train", "report"):
        (tmp_path / name).write_text(STUB)
        (tmp_path / name).chmod(0o755)
    for name in ("a.csv", "b.csv", "settings.sh"):
        (tmp_path / name).write_text("RATE=3\n")

    def run(script, failing="", shell="/bin/sh", **variables):
        calls = tmp_path / "calls"
        calls.write_text("")
        variables |= {"PATH": f"{tmp_path}:/usr/bin:/bin", "CALLS": str(calls), "FAILING": failing, "HOME": "/home/ray"}
        ended = subprocess.run([shell, "-c", script], cwd=tmp_path, env=variables, capture_output=True, check=False)
        return ended.returncode, calls.read_text().splitlines()

    return run


def running(entrypoint, image=OLD, ray=None, **spec):
    return job(entrypoint=entrypoint, rayClusterSpec=cluster(head({"image": image, **(ray or {})}))["spec"], **spec)


def submitted_by(entrypoint, container, image=OLD, pod=None, **spec):
    containers = [{"name": "submit", "image": image, **container}]
    return running(entrypoint, image, submitterPodTemplate={"spec": {"containers": containers, **(pod or {})}}, **spec)


def imported(manifest):
    return arguments(manifest)["entrypoint"]


@pytest.mark.parametrize("mode", ["K8sJobMode", "SidecarMode"])
@pytest.mark.parametrize(
    ("entrypoint", "steps"),
    [
        ("train | tee log", "train"),
        ("train 2>&1 | tee log | cat", "train"),
        ("train |& cat", "train"),
        ("train &> log", "train"),
        ("train >& log", "train"),
        ("train > >(cat)", "train"),
        ("train; report", "train report"),
        ("# first\nprepare\n\ntrain # then\nreport\n", "prepare train report"),
        ("prepare && train; report", "prepare train report"),
        ("prepare &&\n  train\nreport", "prepare train report"),
        ("prepare && train | cat && report", "prepare train report"),
        ("prepare && { train; true; }; report", "prepare train report"),
        ("train || exit 1; report", "train report"),
        ("(train; report)", "train report"),
        ("for _ in 1; do train; done; report", "train report"),
        ("set -e; prepare; if [ a == a ]; then train; fi", "prepare train"),
        ("set -euo pipefail\ntrain", "train"),
        ("source settings.sh && train", "train"),
        ("train <<END\na; b & 'c\nEND\nreport", "train report"),
        (r"prepare \&\& train", "prepare train"),
        ("prepare '&&' train \"&&\" report", "prepare train report"),
        (r"prepare\&\&train", "prepare train"),
        (r"prepare \; train\; report", "prepare train report"),
        (r"train 2\>\&1 \| tee log", "train"),
    ],
)
def test_every_step_runs_and_any_that_fails_fails_the_run(run, mode, entrypoint, steps):
    script = imported(running(entrypoint, submissionMode=mode))
    assert run(script) == (0, steps.split())
    for step in steps.split():
        assert run(script, failing=step)[0] != 0


@pytest.mark.parametrize(("image", "join"), [(OLD, subprocess.list2cmdline), (NEW, shlex.join)])
@pytest.mark.parametrize(
    "entrypoint",
    [
        "train --name 'a b' \"c d\" e\\ f ''",
        "train \\\n  --epochs 3",
        "train --seed {1..3} {a,b}.txt out=~/runs ~",
        "train $'a\\tb c' ${HOME/ray/own} ${HOME:1:4} ${NONE:-x y}",
        'train $(echo a b) "$(echo "c  d")" `echo e` $((1 + 2)) $(< a.csv)',
        "train *.csv '*.csv' 's3://a/*.csv'",
        "train '$ON_DRIVER' \\$ON_DRIVER \"\\${ON_DRIVER}/a b\" '$(echo a)'",
        "train '\\${name}' '^a$' '{\"a\": 1}' a#b",
        "sh -c 'train $ON_DRIVER && report'",
        "RATE=2 train a=b",
    ],
)
def test_the_program_gets_the_arguments_that_it_got_through_the_submitter(run, tmp_path, image, join, entrypoint):
    run(SUBMIT + entrypoint, shell="/bin/bash")
    sent = join((tmp_path / "words").read_text().split("\0")[:-1])
    expected = run(sent, ON_DRIVER="here")
    assert expected[1]
    assert run(imported(running(entrypoint, image)), ON_DRIVER="here") == expected


@pytest.mark.parametrize("image", [OLD, NEW, UNKNOWN])
@pytest.mark.parametrize(
    "entrypoint",
    [
        "python a.py --name 'a b' --out $HOME/$(date +%F) *.csv # note\n",
        "python a.py \\\n  --epochs 3;\n",
        "cd /app && python a.py &&\n python b.py",
        "set -e; python a.py; python b.py",
        "python a.py || { echo failed; exit 1; }",
        'python -c "\nimport ray\nprint({1: 2, 3: 4}); print(1 | 2)\n"\n',
        "python -c 'print(1)' --sep ';' --pattern 'a|b' 'numpy>=2' '<s>' 'http://a?b=1&c=2' '${oc.env:A}' '|'",
        "bash -c 'python a.py $A | tee log; true'",
        "find . -exec rm {} \\;",
        "python - <<END\nprint(1); print('\nEND\n",
    ],
)
def test_what_means_the_same_in_both_shells_stays_as_it_is(image, entrypoint):
    manifest = running(entrypoint, image)
    assert imported(manifest) == entrypoint
    assert "entrypoint" not in notices(manifest)


@pytest.mark.parametrize("entrypoint", ["a | b", "a || true", "a & b", r"a \&\& b", "a $(A) $$"])
def test_in_http_mode_no_other_shell_ever_read_it(entrypoint):
    manifest = submitted_by(entrypoint, {"command": ["other"], **env(A="b")}, submissionMode="HTTPMode")
    assert imported(manifest) == entrypoint


def test_output_that_no_longer_reaches_the_log_gets_a_notice():
    assert "sends the job's output to a file" in notices(running("train > log 2>&1"))


def test_the_submitters_variables_reach_the_command(run):
    variables = env(ROOT="/data", DATASET="$(ROOT)/it's march", FLAGS="-a 'b c'", PRICE="$$5")
    manifest = submitted_by('train "$DATASET" ${ROOT:-x} $(FLAGS) "$PRICE" /runs/$RAY_JOB_SUBMISSION_ID', variables)
    calls = run(imported(manifest), RAYCLUSTER_RUN="demo-4", RAYCLUSTER_ATTEMPT="2")[1]
    assert calls == ["train|/data/it's march|/data|-a|b c|$5|/runs/demo-4-2"]
    (notice,) = notices(manifest).splitlines()
    assert "$RAY_JOB_SUBMISSION_ID now names the run" in notice


def test_they_reach_a_pipeline_and_a_given_job_id_does_too(run):
    manifest = submitted_by("train $DATASET $(RAY_JOB_SUBMISSION_ID) | tee log", env(DATASET="march"), jobId="first")
    assert run(imported(manifest)) == (0, ["train|march|first"])


def test_they_reach_the_runtime_env_and_the_metadata():
    environment = "working_dir: s3://$(BUCKET)/a.zip\nenv_vars: {A: '${BUCKET}/b', PATH: '/c:${PATH}'}"
    found = arguments(submitted_by("train", env(BUCKET="ml"), runtimeEnvYAML=environment, metadata={"in": "$BUCKET"}))
    assert found["runtime_env"] == {"working_dir": "s3://ml/a.zip", "env_vars": {"A": "ml/b", "PATH": "/c:${PATH}"}}
    assert found["metadata"] == {"in": "ml"}


TOKEN = env(TOKEN=from_secret("keys", "token"))
SETTINGS = {"envFrom": [{"secretRef": {"name": "settings"}}]}
MOUNT = {"volumeMounts": [{"name": "config", "mountPath": "/config"}]}


@pytest.mark.parametrize("source", [TOKEN, SETTINGS])
def test_a_variable_that_the_head_has_from_the_same_source_needs_nothing(source):
    assert imported(submitted_by("train $TOKEN", source, ray=source)) == "train $TOKEN"


@pytest.mark.parametrize(
    ("manifest", "error"),
    [
        (running("train || true"), "goes on with `||` after a failure"),
        (running("prepare && train || report"), "goes on with `||` after a failure"),
        (running("train || { report; exit; }"), "goes on with `||` after a failure"),
        (running("train || exit 0"), "goes on with `||` after a failure"),
        (running("train & report"), "in the background"),
        (running("prepare; train &"), "in the background"),
        (running("train 'a"), "is not a whole shell command, as a quote is never closed"),
        (running("train $(a"), "is not a whole shell command, as a bracket is never closed"),
        (running("# nothing"), "entrypoint: is empty"),
        (running(r"prepare \&\& train", NEW), "escaped '&&' in word 2, which would reach the first command as text"),
        (running(r"prepare \; train", NEW), "escaped ';' in word 2"),
        (running(r"prepare --fast \; train", UNKNOWN), "passes on as text from 2.56; set rayVersion"),
        (running("train '$OUT'", UNKNOWN), "passes on as text from 2.56; set rayVersion"),
        (running("train $RAY_DASHBOARD_ADDRESS"), "reads $RAY_DASHBOARD_ADDRESS in the submitter's pod"),
        (running("train", runtimeEnvYAML="env_vars: {A: $(date +%s)}"), "env_vars.A: holds a command"),
        (running("train", runtimeEnvYAML="env_vars: {A: $RAY_JOB_SUBMISSION_ID}"), "read RAYCLUSTER_RUN"),
        (submitted_by("train $TOKEN", TOKEN), "reads $TOKEN in the submitter's pod"),
        (submitted_by("train '$(TOKEN)'", TOKEN), "reads $TOKEN in the submitter's pod"),
        (submitted_by("train ${TOKEN}", SETTINGS), "reads $TOKEN in the submitter's pod"),
        (submitted_by("train $TOKEN", {"image": "own/submit:1"}), "reads $TOKEN in the submitter's pod"),
        (submitted_by("train", TOKEN, runtimeEnvYAML="env_vars: {A: $TOKEN}"), "env_vars.A: reads $TOKEN"),
        (submitted_by("$STEPS", env(STEPS="prepare && train")), "takes several commands from $STEPS"),
        (submitted_by("train $(cat /config/flags)", MOUNT), "whose volumeMounts the driver lacks"),
        (submitted_by("train && report", TOKEN), "whose env the driver lacks"),
        (submitted_by("train", {}, pod={"initContainers": [{"name": "fetch"}]}), "'fetch' would be skipped"),
        (running("train", submitterPodTemplate={"containers": []}), "containers: unknown field"),
    ],
)
def test_what_cannot_be_kept_is_refused(manifest, error):
    (found,) = errors(manifest)
    assert error in found


def test_the_declared_version_says_how_an_own_image_submits(run):
    manifest = running(r"prepare \&\& train", UNKNOWN)
    manifest["spec"]["rayClusterSpec"]["rayVersion"] = "2.50.0"
    assert run(imported(manifest)) == (0, ["prepare", "train"])


SUBMITS = "ray job submit --address http://$RAY_DASHBOARD_ADDRESS --submission-id $RAY_JOB_SUBMISSION_ID"


@pytest.mark.parametrize(
    ("command", "calls"),
    [
        (["bash", "-c", f"{SUBMITS} \\\n  -- train \\\n  --epochs 3\n"], ["train|--epochs|3"]),
        (["bash", "-ce", "--", f"# submit\nset -eu\nexec {SUBMITS} -- train 'a; b';"], ["train|a; b"]),
        (["sh", "-c", f"{SUBMITS} -- train $DATASET *.csv"], ["train|march|a.csv|b.csv"]),
        (["sh", "-c", f"{SUBMITS} -- prepare '&&' train"], ["prepare", "train"]),
        (["ray", "job", "submit", "--", "prepare", "$(DATASET)", "&&", "train"], ["prepare|march", "train"]),
        (["ray", "job", "submit", "--", "sh", "-c", "prepare && train"], ["prepare", "train"]),
        (["/submitter", "--", "prepare a && train"], ["prepare|a", "train"]),
    ],
)
def test_a_submitters_own_command_gives_the_job(run, command, calls):
    assert run(imported(submitted_by(None, {"command": command, **env(DATASET="march")}))) == (0, calls)


@pytest.mark.parametrize("rest", ["-- train | tee log", "-- train\nreport", "-- train > log", "--headers a -- train"])
def test_one_that_does_more_is_refused(rest):
    (found,) = errors(submitted_by(None, {"command": ["sh", "-c", f"{SUBMITS} {rest}"]}))
    assert "does more than submit one job" in found


def test_whatever_the_submitters_pod_loses_is_named():
    container = {"image": "own/submit:1", "resources": {"limits": {"cpu": 1}}, **SETTINGS, **env(A="hunter2")}
    manifest = submitted_by("train", container, pod={"initContainers": [{"name": "proxy", "restartPolicy": "Always"}]})
    manifest["spec"]["submitterPodTemplate"]["spec"] |= {"hostAliases": [{"ip": "192.0.2.1"}]}
    manifest["spec"]["submitterPodTemplate"]["spec"]["containers"].append({"name": "audit", "image": "a"})
    found = notices(manifest)
    for part in ("image, resources, envFrom, env A will be left out", "'audit'", "'proxy'", "no use for hostAliases"):
        assert part in found
    assert "hunter2" not in found + json.dumps(arguments(manifest))
    assert notices(submitted_by("train", {}, pod={"restartPolicy": "Never"})) == ""
