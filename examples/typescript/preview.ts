// Previews a Ray service through the Automation API. docs/pulumi.md says how to get the SDK.
import * as pulumi from "@pulumi/pulumi";
import { LocalWorkspace } from "@pulumi/pulumi/automation";
import * as raycluster from "pulumi-raycluster";

async function program() {
    const api = new raycluster.RayService("api", {
        namespace: "ml",
        cluster: {
            image: pulumi.output("rayproject/ray:2.61.0"),
            env: { HF_TOKEN: pulumi.secret("not-a-real-token") },
            head: { cpu: 2, memory: "8Gi" },
            workers: { gpu: { minReplicas: 2, cpu: 8, memory: "32Gi", gpu: 1 } },
        },
        serve: { applications: [{ name: "chat", import_path: "chat:app" }] },
        files: new pulumi.asset.AssetArchive({ "chat.py": new pulumi.asset.StringAsset("app = None") }),
        strategy: raycluster.RayServiceStrategy.Blue_green,
    });
    return { url: api.url, token: api.authToken };
}

LocalWorkspace.createOrSelectStack({ projectName: "raycluster-typescript", stackName: "dev", program })
    .then((stack) => stack.preview({ diff: true }))
    .then((result) => console.log(result.stdout + result.stderr));
