//! What each pack holds. This file is data.

use super::Group;

/// Terms that the regular expressions below share. An earlier one may use a later one.
#[rustfmt::skip]
pub const TERMS: &[(&str, &str)] = &[
    ("<task>", "([a-z0-9-]+:)?(build|test|tests|check|lint|format|fmt|typecheck|type-check|types|tsc|compile|verify|validate|vet|clippy|coverage|bench|unit)([:_-][a-z0-9:_-]+)?"),
    ("<node tool>", "(tsc|vue-tsc|eslint|prettier|biome|oxlint|stylelint|jest|vitest|mocha|playwright test|vite build|next (build|lint)|astro (build|check)|svelte-check|markdownlint)"),
    ("<python tool>", "(pytest|unittest|mypy|pyright|ruff (check|format)|black|isort|flake8|pylint|py_compile|compileall|ty check)"),
    ("<build directory>", "(\\./)?(<step>/)*(target|dist|build|coverage|node_modules|__pycache__|\\.next|\\.pytest_cache|\\.mypy_cache|\\.ruff_cache|\\.turbo)/?"),
    ("<step>", "(apps|packages|crates|web|frontend|backend|client|server)(/[a-z][a-z0-9_-]*)?"),
    ("<ref>", "[A-Za-z0-9_][A-Za-z0-9_./~^-]*"),
    ("<rest>", "( .*)?"),
];

const fn group(
    name: &'static str,
    prefixes: &'static str,
    regexps: &'static [&'static str],
) -> Group {
    Group {
        name,
        prefixes,
        regexps,
    }
}

#[rustfmt::skip]
pub const CODING: &[Group] = &[
    group("Builds, tests, linters and formatters",
        "cargo build|check|test|clippy|fmt|doc|bench|tree|metadata, cargo +nightly|+stable check|test|clippy|fmt,
         bazel build|test, bin/rails test, bundle exec rails test, php artisan test, python|python3 manage.py test,
         cargo nextest run|list, rustfmt,
         go build|test|vet|fmt|list, go mod tidy|verify|graph|why, go tool cover, gofmt, gofumpt, goimports,
         staticcheck, golangci-lint run|fmt, dotnet build|test|format, swift build|test, swiftlint,
         mix test|compile|format|credo, dart|flutter test|analyze, dart format, zig fmt|test,
         deno test|check|lint|fmt, node --test|--check, rspec, rubocop, bundle exec rspec|rubocop,
         phpunit, phpstan, vendor/bin/phpunit|vendor/bin/phpstan, php -l, cmake --build, ctest, clang-format,
         shellcheck, shfmt, actionlint, yamllint, terraform fmt|validate",
        &[
            "((npx|bunx|pnpm( (--filter|-F)[ =][^ ]+)? exec|pnpm|yarn|bun x|bun run) (--no-install )?|(\\./)?node_modules/\\.bin/)?<node tool><rest>",
            "((uv|poetry|pdm|pipenv) run (--(frozen|locked|no-sync) )*)?((\\./)?\\.?venv/bin/)?(python3? -m )?<python tool><rest>",
        ]),
    group("The project's build, test and lint tasks", "",
        &[
            "(npm|pnpm|yarn|bun)( (-s|-r|--silent|--recursive|(--filter|-F|-w|--workspace|workspace)[ =][^ ]+))*( run)?( (-s|--silent))? <task><rest>",
            "(make|just|task|rake|sbt|mise run|composer|deno task|turbo run|turbo|bundle exec rake)( (<task>|-j ?[0-9]*|-s|-k))+",
            "make",
            "(gradle|\\./gradlew|mvn|\\./mvnw)( (clean|assemble|package|(:[a-z-]+)*:?(build|test|check|compile|verify|lint|assemble)([A-Z][A-Za-z]*)?|-q|-B|-am|-pl [a-z-]+|-DskipTests|--info|--offline|--no-daemon|--tests [^ ]+|-Dtest=[^ ]+))+",
        ]),
    group("Local git commands that lose nothing",
        "git add|commit|mv|switch, git checkout -b, git restore --staged, git worktree add, git rm --cached, git rm -r --cached,
         git cherry-pick, git revert, git stash push|pop|apply",
        &[
            "git stash",
            "git merge( --ff-only| --no-ff| --no-edit| <ref>)+",
            "git (branch|tag) <ref>( <ref>)?",
            "git checkout (main|master|develop|-)",
            "git reset( --soft| --mixed| -q)*( HEAD[~^0-9]*)?( (-- )?<ref>)*",
        ]),
    group("Reading from remotes",
        "gh pr view|list|diff|checks|status, gh issue view|list, gh run view|list|watch",
        &[
            "git (fetch|ls-remote)( (--?[a-z][a-z-]*(=[0-9]+)?|<ref>))*",
            "git pull --ff-only( <ref>)*",
            "gh api /?(repos|search|users|orgs)/[^ ]+<rest>",
            "gh api '?/?(repos|search)/[^']+'<rest>",
        ]),
    group("Searching the project", "grep|egrep|fgrep|rg", &[]),
    group("Making directories and changing files", "mkdir, touch, tee, cp, sed -i, chmod +x", &[]),
    group("Removing what a build made", "cargo clean", &["rm -(r|rf|fr)( <build directory>)+"]),
];

#[rustfmt::skip]
pub const NO_FORCE_PUSH: &[Group] = &[
    group("Forced pushes",
        "git push|send-pack with -f --force --force-with-lease --mirror, gh repo sync with --force",
        &["git .*-c remote\\.[^ ]+\\.(push=\\+|mirror)[^ ]* (.* )?push<rest>"]),
];

#[rustfmt::skip]
pub const CAREFUL: &[Group] = &[
    group("Pushes", "git push|send-pack, gh pr merge, gh repo sync|delete, hg push, svn commit, jj git push", &[]),
    group("Publishing",
        "npm|pnpm|yarn|bun|cargo|poetry|uv|deno|flit|hatch|lerna|changeset|vsce publish, npm unpublish|deprecate,
         yarn npm publish, cargo yank, twine upload, gem|docker|podman|helm push, docker image|compose push,
         docker build|buildx with --push, dotnet nuget push, gh release create|upload|edit|delete,
         goreleaser, semantic-release", &[]),
    group("Deploys",
        "terraform|tofu apply|destroy, pulumi up|destroy, kubectl apply|create|delete|replace|patch|scale|rollout,
         helm install|upgrade|uninstall|rollback, fly|flyctl|netlify|firebase|wrangler|serverless|sls|cdk|sam|kamal deploy,
         wrangler publish, cdk destroy, vercel, railway up, ansible-playbook, gh workflow run,
         gcloud app|run|functions deploy, aws cloudformation deploy, aws s3 sync|rm",
        &[
            "(npm|pnpm|yarn|bun)( run)? ([a-z-]+:)?(deploy|publish|release)([:_-][^ ]*)?<rest>",
            "(make|just|task|rake|mise|gradle|gradlew|mvn|mvnw)( [^ ]+)* ([a-z-]*:)?(deploy|publish|release)[^ ]*<rest>",
            "((ba|z)?sh )?([^ ]*/)?(deploy|publish|release)(\\.sh)?<rest>",
        ]),
    group("Package installs",
        "npm|pnpm|yarn|bun install|i|add|ci|update, pip|pip3|pipx|gem|cargo|go|brew|apt|apt-get|dnf|yum|conda|bundle|composer|poetry install,
         python|python3 -m pip install, uv pip|tool install, uv sync, uv|poetry|cargo|apk|bundle|dotnet add, go get,
         composer require, pacman with -S",
        &["yarn"]),
    group("Recursive removal", "rm with -r, find with -delete, git rm with -r, rsync with --delete, rimraf",
        &["find .* -exec(dir)? rm .*"]),
    group("Discarding work",
        "git reset with --hard, git clean with -f, git checkout with -f, git switch with -f --discard-changes,
         git restore with -W --worktree, git stash drop|clear, git branch with -D -f, git worktree remove with -f,
         git reflog expire, git filter-branch|filter-repo",
        &["git checkout( [^ ]+)* (--|\\.)<rest>", "git restore( (-s|--source)[ =][^ ]+)?( --)? [^-].*"]),
];
