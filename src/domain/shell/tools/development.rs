//! Version control, forges, languages and their package managers. This file is data.

use super::{Tool, program, tool};

/// Calls that remove files, in Python, JavaScript, Ruby, Perl and PHP.
const CODE: &str = r"rmtree|os\.(remove|rmdir)|\bunlink\b|\b(rm|rmdir|unlink)Sync|\.(rm|rmdir)\(|\brm_(r|rf|f)\b|remove_(dir|entry|tree)|(File|Dir)\.delete|Deno\.remove|rimraf|drop_all|drop\s+(table|database|schema)";

const HTTP: &str = r"(-[a-z]*X ?|--request[ =]|--method[ =])DELETE\b|_delete_by_query";

#[rustfmt::skip]
pub(crate) const TOOLS: &[Tool] = &[
    tool("git", "-C -c --git-dir --work-tree --namespace --config-env --attr-source").for_projects()
        .destroys("reset with --hard --merge, clean with -f --force, checkout with -f -B -p --ours --theirs --pathspec-from-file,
                   switch with -f --discard-changes --force-create, restore with -W --worktree, stash drop|clear,
                   branch with -D -M -f, tag with -d -f, worktree remove with -f, reflog expire|delete|drop,
                   filter-branch|filter-repo|prune, gc with --prune, update-ref with -d --stdin, submodule deinit,
                   rm with -f, read-tree with --reset, checkout-index with -f, lfs prune|migrate, notes prune|remove")
        .changes("rm with -r, remote remove|rm, rebase|merge|cherry-pick|am with --abort --skip, config with --system")
        .publishes("push|send-pack, subtree|lfs push, svn dcommit"),
    tool("hg", "-R --cwd").for_projects().destroys("purge|strip|revert, update with -C --clean").publishes("push"),
    tool("svn", "").for_projects().destroys("revert|delete|rm").publishes("commit|ci"),
    tool("jj", "-R").for_projects().destroys("abandon|restore").publishes("git push"),
    tool("gh", "-R --repo")
        .queries("HELP, pr|issue|run|repo|release|workflow|gist|project|ruleset list|view, pr diff|checks|status, issue status,
                  run watch, label|cache|org|extension|alias|codespace list, search issues|prs|repos|code|commits, status $,
                  pr|issue|run|repo|release|workflow * --help")
        .unless("-w --web --hostname")
        .destroys("* delete|delete-asset")
        .changes("repo archive|rename|edit, workflow run|disable, run cancel|rerun, secret|variable set|remove, auth logout")
        .publishes("pr merge, repo sync, release create|upload|edit, gist create")
        .statements(HTTP),
    tool("glab", "-R --repo")
        .queries("HELP, mr|issue|release|repo|ci list|view, mr diff, ci status, label list").unless("-w --web")
        .destroys("* delete").changes("repo archive|transfer, variable set|update, ci run")
        .publishes("mr merge, release create|upload").statements(HTTP),
    program("curl wget").statements(HTTP),
    program("http https xh").changes("DELETE|delete"),

    tool("npm", "-C -w --prefix --workspace --registry --loglevel --userconfig").for_projects()
        .queries("ls|list|ll|outdated|view|info|show|why|explain|search|root|prefix|whoami|ping|query, fund|audit|run $,
                  audit --json|--omit*|--audit-level*|--production, config get registry|prefix|cache $, pkg get,
                  owner|dist-tag|org|team ls, access list, cache ls, --help|-h|--version $")
        .except("* fix").unless("--registry --userconfig --globalconfig --logs-dir")
        .changes("cache clean, owner|dist-tag add|rm, access set|grant|revoke, token revoke")
        .publishes("publish|unpublish|deprecate")
        .installs("install|i|add|ci|update|uninstall|remove|rm|un, audit fix"),
    tool("pnpm", "-C -F --filter --filter-prod --dir --registry --loglevel --reporter --workspace-concurrency").for_projects()
        .queries("ls|list|outdated|view|info|why|root|bin|audit, licenses list, store path|status, config get registry $, --help|-h $")
        .unless("--fix --ignore --ignore-unfixable --registry")
        .publishes("publish|unpublish").installs("install|i|add|update|up|remove|rm|uninstall"),
    tool("yarn", "--cwd --registry").for_projects()
        .queries("list|info|why, workspaces list|info, npm info, --help|-h $").unless("--registry")
        .publishes("publish, npm publish, workspace * publish").installs("install|add|up|upgrade|remove, global add|remove"),
    tool("bun", "-F --filter --cwd --registry").for_projects()
        .queries("pm ls|bin, outdated|why, --help|-h $").unless("--registry")
        .publishes("publish").installs("install|i|add|ci|update|remove").statements(CODE),
    tool("deno", "").for_projects().publishes("publish").installs("install").statements(CODE),
    tool("lerna changeset vsce ovsx flit hatch", "").for_projects().publishes("publish"),
    program("goreleaser semantic-release release-it").publishes("*"),
    program("python node ruby perl php").statements(CODE),

    tool("pip pip3", "--python --proxy --cache-dir").for_projects()
        .queries("HELP, list|show|freeze|check, index versions, cache dir|info|list")
        .unless("--python --proxy --log --index-url")
        .installs("install|uninstall"),
    tool("uv", "--python --cache-dir --directory --project").for_projects()
        .queries("--help|-h $, * --help $, pip list|show|freeze|check|tree, python list|find|dir, tool list|dir, cache dir")
        .unless("-p --python")
        .publishes("publish").installs("sync|add|remove, pip|tool install|uninstall, pip sync"),
    tool("poetry pdm pipenv", "-C --directory --project").for_projects()
        .queries("show|check|graph, --help|-h $").publishes("publish").installs("install|add|remove|update|uninstall"),
    tool("pipx", "").for_projects().queries("HELP, list").installs("install|uninstall|uninstall-all"),
    tool("conda mamba micromamba", "").for_projects()
        .queries("list|search|info").destroys("env remove").installs("install|remove|uninstall|update"),
    tool("twine", "").publishes("upload"),
    tool("cargo", "-C -Z --color --config").for_projects()
        .queries("search|info, --list|--help|-h|version $").unless("-Z --config --index --registry")
        .publishes("publish|yank|owner").installs("install|uninstall|add"),
    tool("rustup", "").for_projects()
        .queries("HELP, which|check, toolchain|target|component list").installs("self|toolchain uninstall"),
    tool("go", "-C").for_projects().queries("version|help").installs("install|get, clean with -modcache"),
    tool("gem", "").for_projects()
        .queries("list|search|info|outdated|which|contents|dependency").publishes("push|yank").installs("install|uninstall"),
    tool("bundle", "").for_projects().installs("install|add|update"),
    tool("composer", "").for_projects()
        .queries("show|outdated|licenses|why|depends").installs("install|require|update|remove"),
    tool("dotnet", "").for_projects()
        .queries("--info|--list-sdks|--list-runtimes $")
        .destroys("ef database drop").changes("ef database update").publishes("nuget push|delete").installs("add"),
    tool("mix", "").for_projects().destroys("ecto.drop|ecto.reset|ecto.rollback").publishes("hex.publish"),
    tool("make just", "-C -f --directory --file --justfile").for_projects(),
    tool("mise asdf pyenv rbenv", "").for_projects().queries("ls|list|current|versions|which|where|outdated"),
    tool("askfirst", "--data-dir --database-url").for_projects(),
];
