//! Containers, clusters, and infrastructure as code. This file is data.

use super::{Tool, program, tool};

#[rustfmt::skip]
pub(crate) const TOOLS: &[Tool] = &[
    // `inspect` of a container, and `compose config`, print the environment.
    tool("docker podman nerdctl", "-H -c -l -f -p --host --context --config --log-level --file")
        .queries("HELP, ps|images|info|logs|top|stats|port|diff|search|events, container ls|list|ps|logs|top|stats|port|diff,
                  image|volume|network|context|node|plugin|buildx|service|stack|pod ls|list,
                  volume|network|context|manifest|node inspect, image inspect, context show,
                  system df|info|events, service|stack|node|pod ps, service logs, stack services,
                  compose ps|ls|logs|top|images|port|version|events, compose -f * ps|logs|top|images")
        .unless("-H --host --config")
        .destroys("rm|rmi, * prune, container|image|volume|network|service|stack|pod|secret|config|node rm|remove,
                   compose down|rm with -v --volumes --rmi, system reset, swarm leave")
        .changes("kill|stop, container kill|stop, compose kill|rm, stack deploy, service update|scale|rollback,
                  run|create with --privileged")
        .publishes("push, image|compose|manifest push, build|buildx with --push"),
    tool("docker-compose podman-compose", "-H -f -p --host --context --file --project-name --profile --env-file")
        .queries("HELP, ps|ls|logs|top|images|port").unless("-H --host")
        .destroys("down|rm with -v --volumes --rmi").changes("kill|rm").publishes("push"),
    tool("kubectl oc", "-n -s -v --namespace --context --kubeconfig --cluster --user --server --token --as --request-timeout")
        .queries("HELP, get|describe|logs|top|explain|events|api-resources|api-versions, cluster-info $, auth can-i|whoami,
                  rollout status|history, config view|current-context|get-contexts|get-clusters|get-users, plugin list, wait")
        .except("get|describe|wait with -f -k --filename --kustomize")
        .unless("-s -v --v --server --kubeconfig --kuberc --raw --flatten --profile --cache-dir --log-file")
        .destroys("delete|drain, replace with --force, apply with --prune --force")
        .changes("apply|create|replace|patch|edit|scale|autoscale|set|label|annotate|taint|cordon|uncordon|expose|run|exec|cp|debug,
                  rollout restart|undo|pause|resume, certificate approve|deny, config delete-*|unset"),
    // Values, manifests and templates hold a release's passwords.
    tool("helm", "-n --namespace --kube-context --kubeconfig")
        .queries("HELP, list|ls|history|hist|status|search|lint, show|inspect, repo|plugin|dependency|dep list, get metadata")
        .except("status with -o --output").unless("--kubeconfig --kube-apiserver --debug --post-renderer")
        .destroys("uninstall|delete|del|un").changes("install|upgrade|rollback").publishes("push"),
    tool("helmfile", "-e -f --environment --file").changes("apply|sync"),
    tool("argocd", "").queries("HELP, app list|history, proj|cluster|repo list").unless("--server --config")
        .changes("app sync|rollback|set"),
    tool("flux", "-n --namespace --context").queries("HELP, get|check|logs|events|tree|stats").unless("--server --kubeconfig")
        .changes("bootstrap|suspend|reconcile|create"),
    tool("kind k3d minikube", "-p --profile").queries("HELP, get clusters|nodes, cluster|profile|addons|node list, status|ip"),
    tool("kubeadm", "--kubeconfig").destroys("reset").changes("init|join, upgrade apply|node"),
    tool("eksctl", "--profile --region").queries("HELP, get").changes("create|upgrade|scale|drain"),
    tool("velero", "").queries("HELP, backup|restore|schedule get|describe|logs").unless("--kubeconfig").changes("restore create"),
    tool("nomad", "").queries("HELP, status, job|node|alloc status").unless("-address").changes("run|stop, job run|stop, node drain"),
    tool("consul", "").queries("members, catalog services|nodes").unless("-http-addr").changes("leave|force-leave, kv put"),
    tool("vagrant", "").queries("global-status $, box list").changes("halt"),
    tool("virsh", "-c --connect").changes("undefine|shutdown"),

    // With `-json` or `-raw`, or given a name, these print sensitive values. `plan` runs providers.
    tool("terraform tofu", "-chdir")
        .queries("HELP, show|graph, output|providers $, state list|show, workspace list|show").unless("-json -raw -draw-cycles")
        .destroys("destroy, apply with -destroy, state rm|push, workspace delete")
        .changes("apply|import|taint|force-unlock, state mv|replace-provider"),
    tool("terragrunt", "").destroys("* destroy").changes("* apply"),
    tool("pulumi", "-C --cwd -s --stack")
        .queries("HELP, whoami|about, stack ls|history|output, plugin ls")
        .destroys("destroy|down, stack rm, state delete").changes("up|update|cancel|import|refresh, stack import"),
    tool("cdk cdktf", "--profile").queries("--help|--version $").destroys("destroy").changes("deploy|bootstrap"),
    tool("sam serverless sls sst kamal", "").changes("deploy|sync|remove|rollback"),
    program("ansible-playbook ansible-pull").changes("*"),
    program("ansible").changes("with -a --args -b --become"),
    tool("ansible-galaxy", "").queries("list|search|info, collection|role list").installs("install, collection|role install"),
    tool("packer", "").changes("build"),
];
