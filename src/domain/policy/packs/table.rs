//! What each pack holds. This file is data.

use super::Group;

/// Terms that the regular expressions below share. An earlier one may use a later one.
#[rustfmt::skip]
pub(crate) const TERMS: &[(&str, &str)] = &[
    ("<task>", "([a-z0-9-]+:)?(build|test|tests|check|lint|format|fmt|typecheck|type-check|types|tsc|compile|verify|validate|vet|clippy|coverage|bench|unit)([:_-][a-z0-9:_-]+)?"),
    ("<node tool>", "(tsc|vue-tsc|eslint|prettier|biome|oxlint|stylelint|jest|vitest|mocha|playwright test|vite build|next (build|lint)|astro (build|check)|svelte-check|markdownlint(-cli2?)?|oxfmt|knip|tsgo|ava|tsup)"),
    ("<python tool>", "(pytest|unittest|mypy|pyright|ruff (check|format)|black|isort|flake8|pylint|py_compile|compileall|ty check)"),
    ("<build directory>", "(\\./)?(<step>/)*(target|dist|build|coverage|node_modules|__pycache__|\\.next|\\.pytest_cache|\\.mypy_cache|\\.ruff_cache|\\.turbo)/?"),
    ("<step>", "(apps|packages|crates|web|frontend|backend|client|server)(/[a-z][a-z0-9_-]*)?"),
    ("<ref>", "[A-Za-z0-9_][A-Za-z0-9_./~^-]*"),
    ("<branch>", "(main|master|develop|dev|trunk|-|(feat|feature|fix|bugfix|hotfix|chore|refactor)/[A-Za-z0-9_-]+)"),
    ("<curl flags>", "( (-[fsSLI]+|--(fail|silent|show-error|location|head|compressed)|-H 'Accept: application/[a-z0-9.+-]+'))*"),
    ("<system path>", "[\"']?(/(etc|boot|usr|bin|sbin|lib|lib64|opt|sys|proc|root|System|Library|var/(lib|log|spool|www))/|<home>/\\.)"),
    ("<secret file>", "(\\.env(\\.(local|prod|production))?|\\.ssh/(id_[a-z0-9]+)?|\\.aws/credentials|\\.netrc|\\.git-credentials|\\.kube/config|/etc/shadow)"),
    ("<home>", "(~|\\$\\{?HOME\\}?|/home/[^/ ]+|/Users/[^/ ]+)"),
    ("<word>", "[^ ;&|<>\\n]+"),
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
pub(crate) const CODING: &[Group] = &[
    group("Builds, tests, linters and formatters",
        "cargo build|check|test|clippy|fmt|doc|bench|tree|metadata, cargo +nightly|+stable check|test|clippy|fmt,
         bazel build|test, bin/rails test, bundle exec rails test, php artisan test, python|python3 manage.py test,
         cargo nextest run|list, rustfmt,
         go build|test|vet|fmt|list|version, govulncheck, benchstat, go mod tidy|verify|graph|why, go tool cover, gofmt, gofumpt, goimports,
         staticcheck, golangci-lint run|fmt, dotnet build|test|format, swift build|test, swiftlint,
         mix test|compile|format|credo, dart|flutter test|analyze, dart format, zig fmt|test,
         deno test|check|lint|fmt, node --test|--check, rspec, rubocop, bundle exec rspec|rubocop,
         phpunit, phpstan, vendor/bin/phpunit|vendor/bin/phpstan, php -l, cmake --build, ctest, clang-format,
         shellcheck, shfmt, actionlint, yamllint, terraform fmt|validate",
        &[
            "((npx|bunx|pnpm( (--filter|-F)[ =][^ ]+)? exec|pnpm|yarn|bun x|bun run) (--no-install )?|(\\./)?node_modules/\\.bin/)?<node tool><rest>",
            "((uv|poetry|pdm|pipenv) run (--(frozen|locked|no-sync) )*)?((\\./)?\\.?venv/bin/)?(python3? -m )?<python tool><rest>",
            "(source|\\.) ([^ ]*/)?\\.?venv/bin/activate",
        ]),
    group("The project's build, test and lint tasks", "",
        &[
            "(npm|pnpm|yarn|bun)( (-s|-r|--silent|--recursive|(--filter|-F|-w|--workspace|workspace)[ =][^ ]+))*( run)?( (-s|--silent|(--filter|-F)[ =][^ ]+))* <task><rest>",
            "node --run (<task>|knip)",
            "((npx|bunx|pnpm|yarn) )?(turbo|turbo run)( <task>)+( (--force|--continue|--affected|--filter[ =][^ ]+))*",
            "(make|just|task|rake|sbt|mise run|composer|deno task|turbo run|turbo|bundle exec rake)( (<task>|-j ?[0-9]*|-s|-k))+",
            "make",
            "(gradle|\\./gradlew|mvn|\\./mvnw)( (clean|assemble|package|(:[a-z-]+)*:?(build|test|check|compile|verify|lint|assemble)([A-Z][A-Za-z]*)?|-q|-B|-am|-pl [a-z-]+|-DskipTests|--info|--offline|--no-daemon|--tests [^ ]+|-Dtest=[^ ]+))+",
        ]),
    group("Local git commands that lose nothing",
        "git add|commit|mv|switch, git checkout -b, git restore --staged, git worktree add, git rm --cached, git rm -r --cached,
         git status|diff|log|show, git cherry-pick, git revert, git stash push|pop|apply",
        &[
            "git stash( -u| -q| --include-untracked)*",
            "git merge( --ff-only| --no-ff| --no-edit| <ref>)+",
            "git (branch|branch -m|tag) <ref>( <ref>)?",
            "git checkout <branch>",
            "git clean (-[dxX]*n[dxX]*|--dry-run)( -[dxX]+)*",
            "git reset( --soft| --mixed| -q)*( HEAD[~^0-9]*)?( (-- )?<ref>)*",
        ]),
    group("Reading from remotes",
        "gh pr view|list|diff|checks|status, gh issue view|list, gh run view|list|watch",
        &[
            "git (fetch|ls-remote)( (--?[a-z][a-z-]*(=[0-9]+)?|<ref>))*",
            "git pull( --ff-only| --no-rebase| --no-edit| -q| <ref>)*",
            "git remote show <ref>",
            "git ls-remote( --(heads|tags|refs))* https://(github|gitlab)\\.com/[^ ]+( [A-Za-z0-9_][^ ]*)*",
            "curl<curl flags> https://(api\\.github\\.com|raw\\.githubusercontent\\.com|registry\\.npmjs\\.org|pypi\\.org|crates\\.io)/[^ ]*<curl flags>",
            "gh api /?(repos|search|users|orgs)/[^ ]+<rest>",
            "gh api '?/?(repos|search)/[^']+'<rest>",
        ]),
    group("Searching the project", "grep|egrep|fgrep|rg", &[]),
    group("Reading the project's Beads issues", "",
        &["bd( --readonly| --json)* (list|show|ready|blocked|search|count|stats|status|where|dep (tree|list))<rest>"]),
    group("Listing terminals", "workmux list|status|wait", &["tmux (ls|list-(sessions|windows|panes))( -a)?( -F ('[#{}a-z_: ]+'|[#{}a-z_:]+))?"]),
    group("Making directories and changing files", "mkdir, touch, tee, cp, sed -i, chmod +x", &[]),
    group("Removing what a build made", "cargo clean", &["rm -(r|rf|fr)( <build directory>)+"]),
];

/// Sites of source and reference, where no stranger can read what was asked for.
pub(crate) const FETCHED_HOSTS: &str =
    "github.com raw.githubusercontent.com api.github.com docs.github.com
    registry.npmjs.org www.npmjs.com pypi.org crates.io docs.rs pkg.go.dev
    developer.mozilla.org docs.python.org doc.rust-lang.org nodejs.org";

#[rustfmt::skip]
pub(crate) const NO_FORCE_PUSH: &[Group] = &[
    group("Forced pushes",
        "git push|send-pack with -f --force --force-with-lease --mirror, gh repo sync with --force",
        &["git .*-c remote\\.[^ ]+\\.(push=\\+|mirror)[^ ]* (.* )?push<rest>"]),
];

/// What `careful` holds beside the commands in the table of tools.
#[rustfmt::skip]
pub(crate) const CAREFUL: &[Group] = &[
    group("Scripts that deploy or reset", "",
        &[
            "(npm|pnpm|yarn|bun)( run)? ([a-z-]+:)?(deploy|publish|release)([:_-][^ ]*)?<rest>",
            "(make|just|task|rake|mise|gradle|gradlew|mvn|mvnw)( [^ ]+)* ([a-z-]*:)?(deploy|publish|release|destroy)[^ ]*<rest>",
            "(npm|pnpm|yarn|bun|make|just|task|mise)( <word>)* ([a-z-]+:)?((db|database|prisma|migrate)[:_-](reset|drop|wipe|fresh)|(reset|drop)[:_-](db|database))[^ ]*<rest>",
            "([^ ]*/(deploy|publish|release)|([^ ]*/)?(deploy|publish|release)\\.(sh|ps1))<rest>",
        ]),
    group("Installing and removing packages", "", &["yarn"]),
    group("Destroying data or work", "",
        &[
            "find .* -(exec|ok)(dir)? ([^ ]*/)?rm .*",
            "(xargs|parallel)( <word>)* ([^ ]*/)?rm<rest>",
            "rm( <word>)* ((\\./)?\\*[^ ]*|<system path>[^ ]*|(~|\\$\\{?HOME\\}?)/[^ ]*)<rest>",
            "((:|true|cat /dev/null) )?>\\|? <word>",
            "git checkout( <word>)* (--|\\.)<rest>",
            // A second operand is a path, and so is a first that ends like a file's name.
            "git checkout( -q| --quiet)* ([^- ;&|<>\\n][^ ;&|<>\\n]* [^- ;&|<>#\\n][^ <>]*|[^- ][^ ]*(\\.[a-w][a-z]{0,5}|/))<rest>",
            "git (switch|branch)( <word>)* -C<rest>",
            "git restore( (-s|--source)[ =][^ ]+| -q| --quiet| -p| --patch| --ours| --theirs)*(( --)? [^-].*| --pathspec-from-file.*)",
        ]),
    // A prefix that starts with `*` is about any program whose operands are likely to be orders.
    group("Any tool's destructive verbs",
        "* * delete|destroy|drop|purge|prune|wipe|erase|nuke|terminate|teardown|truncate|uninstall|flushall|flushdb,
         * * delete-*|delete_*|destroy-*|drop-*|purge-*|*:delete|*:destroy|*:drop|*:reset|*:wipe|*:purge,
         * * db|database reset, * with --delete --purge --wipe",
        &[]),
    group("Changing the system's files", "",
        &[
            "([^\\n]* )?[0-9&]?>[>|]? ?<system path>.*",
            "(tee|mv|ln|chmod|chown|chgrp|sed -i[^ ]*)( <word>)* <system path>.*",
            "(cp|install|rsync)( <word>)+ <system path>[^ ]*",
        ]),
    group("Showing or copying secrets", "",
        &["(cat|less|more|head|tail|base64|xxd|strings|cp|scp|tar|zip|get-content)( <word>)* ([^ ]*/)?<secret file>( <word>)*",
          "(env|printenv) ?\\| ?(curl|wget|nc) .*", "[^\\n]*[<>]&? ?/dev/(tcp|udp)/.*"]),
    group("Giving a database a file of statements", "",
        &["(psql|mysql|mariadb|sqlite3|duckdb|mongosh|redis-cli)( <word>)* (<|-f |--file[ =]) ?<word><rest>"]),
    group("Running what is downloaded", "",
        &["(curl|wget|iwr|irm) [^\\n]*\\| ?(sudo )?(sh|bash|zsh|python3?|perl|ruby|node|iex)( -|( -s)?( -- .*)?)"]),
];
