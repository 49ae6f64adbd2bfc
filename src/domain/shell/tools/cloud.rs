//! Clouds, hosting platforms, stores of secrets, and backups. This file is data.

use super::databases::SQL;
use super::{Tool, tool};

#[rustfmt::skip]
pub(crate) const TOOLS: &[Tool] = &[
    // Many of its `get-` commands hand out credentials or write a file, so they are listed one by one.
    tool("aws", "--profile --region --output --query --endpoint-url --color")
        .queries("--version|help $, * help $, ec2|iam|lambda|rds|ecs|eks|s3api|logs|dynamodb|cloudformation * help $,
                   * describe-*|list-*, s3 ls, sts get-caller-identity, configure list|list-profiles $,
                  s3api head-*|get-bucket-*|get-public-access-block|get-object-acl|get-object-tagging|get-object-attributes,
                  iam get-*|simulate-*, route53|ce|cloudwatch|pricing|resourcegroupstaggingapi|xray|sns|sqs get-*,
                  cloudfront get-invalidation|get-distribution|get-distribution-config|get-*-policy,
                  logs tail|filter-log-events|get-log-events|get-query-results, cloudtrail lookup-events|get-trail*,
                  dynamodb get-item|batch-get-item|query|scan, cloudformation get-template*|get-stack-policy|validate-template,
                  lambda get-policy|get-alias|get-function-concurrency|get-function-url-config,
                  ecr get-repository-policy|get-lifecycle-policy, athena get-query-*|get-work-group,
                  glue get-database*|get-table*|get-partition*|get-crawler*, codepipeline get-pipeline-*,
                  apigateway|apigatewayv2 get-rest-api*|get-apis|get-resources|get-routes|get-deployments, * wait")
        .except("lambda list-functions|list-versions-by-function, ecs describe-task-definition|describe-tasks, amplify list-*,
                 ec2 describe-instance-attribute|describe-launch-template-versions|describe-vpn-*|describe-spot-*,
                 autoscaling describe-launch-configurations, cognito-idp describe-user-pool-client|describe-identity-provider,
                 batch describe-job*, apprunner describe-service, directconnect describe-virtual-interfaces|describe-router-*,
                 ds describe-directories, opsworks describe-*, ssm list-command*")
        .unless("--endpoint-url --debug --cli-input-json --cli-input-yaml --ca-bundle --no-verify-ssl --with-decryption")
        .destroys("* delete-*|terminate-*|purge-*|deregister-*|batch-delete-*|schedule-key-deletion|close-account, s3 rm|rb,
                   s3 sync with --delete")
        .changes("* create-*|update-*|put-*|modify-*|set-*|stop-*|reboot-*|remove-*|revoke-*|authorize-*|attach-*|detach-*,
                  * disable-*|disassociate-*|release-*|restore-*|reset-*|rotate-*|cancel-*|change-*|execute-*|failover-*,
                  * run-instances|send-command|deploy, s3 sync|mv")
        .statements(SQL),
    tool("gcloud", "--project --account --configuration --format --verbosity")
        .queries("HELP, ** list|describe|get-iam-policy|list-*|--help, info $, config get|get-value, logging read, ** logs read|tail,
                  storage ls|du")
        .except("* functions|run|builds|composer|clusters * describe, * oauth-clients")
        .unless("--log-http --flags-file --verbosity")
        .destroys("* delete|destroy|delete-*, storage rm")
        .changes("* deploy|create|update|patch|reset|stop|restart|resize|disable|rollback|cancel|restore|set-*|remove-*|add-*,
                  storage mv|rsync"),
    tool("gsutil", "-o -h -u").queries("ls|du|stat|version|help, acl|iam|lifecycle|versioning|cors get").unless("-o -D -d")
        .destroys("rm|rb, rsync with -d").changes("mv|rsync, acl|iam|lifecycle set|ch"),
    tool("bq", "--project_id --location --format").queries("ls|show|head|version|help").unless("--api --apilog")
        .destroys("rm|truncate").changes("load|update").statements(SQL),
    tool("az", "--subscription -o --output")
        .queries("HELP, ** list|show|exists|list-*|show-*|--help, ** get-instance-view|get-versions|get-upgrades, ** log|logs show|tail")
        .except("container|containerapp * show|list, * kv|app-insights * show|list, iot * policy|device-identity,
                 webapp|functionapp deployment")
        .unless("--debug --file")
        .destroys("* delete|purge|delete-*")
        .changes("* create|update|set|deploy|up|stop|restart|deallocate|reimage|scale|upgrade|swap|remove|reset|renew|invoke"),
    tool("doctl hcloud", "--context").queries("HELP, compute droplet|volume|domain|firewall|image|region|size list, kubernetes cluster list,
                   server|volume|network|firewall|image list")
        .unless("-u --api-url --endpoint --trace --debug --config").changes("* create|rm|rebuild|poweroff|resize"),
    tool("fly flyctl", "-a --app")
        .queries("HELP, status|logs|releases $, status|logs|releases -a|--app * $, apps|volumes|regions|ips|certs list")
        .changes("deploy|scale|launch, secrets set|unset|import, machine|machines stop|kill|remove|rm, apps restart, ips release"),
    tool("heroku", "").queries("apps|apps:info|ps|logs|releases|addons|domains|pg:info|status $, ps|logs|releases|apps:info -a|--app * $")
        .changes("run|rollback|releases:rollback|restart|ps:scale|ps:restart|ps:stop|ps:kill|config:set|config:unset|maintenance:on|pg:push|pg:copy|pg:kill*|*:restore|*:remove|*:clear")
        .statements(SQL),
    tool("vercel", "").changes("*"),
    tool("netlify", "").queries("status|sites:list $").changes("deploy|env:set|env:unset"),
    tool("railway", "").queries("status|list|logs|whoami $").changes("up|down|redeploy, variables with --set"),
    tool("firebase firebase-tools", "-P --project").queries("projects:list|apps:list $")
        .changes("deploy|hosting:disable|database:set|database:remove"),
    tool("wrangler", "").queries("whoami $, deployments|versions|d1|queues list, r2 bucket list, kv namespace list")
        .changes("deploy|publish|rollback, * put|apply, versions|pages deploy").statements(SQL),
    tool("stripe", "").changes("* create|cancel with --live"),

    tool("vault bao", "").queries("status $, policy|auth|audit list").unless("-address -output-curl-string")
        .changes("write, kv put|patch|rollback, * disable|revoke, operator seal|rekey|rotate"),
    tool("op doppler", "").changes("* set|edit|remove|revoke"),
    tool("rclone", "").queries("listremotes|version $")
        .destroys("sync|bisync|move|moveto|delete|deletefile|purge|rmdirs|cleanup|dedupe"),
    tool("restic", "-r --repo").destroys("forget|prune, key remove"),
    tool("borg", "").destroys("delete|prune|compact|recreate"),
    tool("s3cmd", "").destroys("rm|del|rb, sync with --delete-removed"),
    tool("mc", "").destroys("rm|rb, mirror with --remove"),
    tool("azcopy", "").destroys("remove|rm, sync with --delete-destination"),
];
