import subprocess
import sys


def test_a_preview_imports_no_http_client_and_no_typed_kubernetes_resource():
    source = "import sys; from pulumi_raycluster import RayService, from_kuberay; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", source], text=True).split()
    assert {"pulumi", "httpx", "kubernetes", "pulumi_kubernetes"}.intersection(loaded) == {"pulumi"}
