//! What the shell reader reports of a command, before any rule is applied.

use askfirst::domain::shell::{Analysis, Floor, Part, analyse};

fn read(command: &str) -> Analysis {
    analyse(command, None)
}

fn parts(command: &str) -> Vec<(String, bool)> {
    let analysis = read(command);
    assert!(analysis.is_resolved(), "{command:?}");
    let describe = |part: &Part| (part.text().to_owned(), part.is_plain());
    analysis.parts().iter().map(describe).collect()
}

fn plain(text: &str) -> (String, bool) {
    (text.to_owned(), true)
}

fn not_plain(text: &str) -> (String, bool) {
    (text.to_owned(), false)
}

fn spells_a_push(command: &str) -> bool {
    let analysis = read(command);
    analysis
        .spellings()
        .iter()
        .any(|text| text.starts_with("git push"))
}

#[test]
fn a_part_keeps_its_quoting_and_loses_harmless_redirects() {
    assert_eq!(
        parts("cd  web &&\n  npm test -- 'a  b' \"c\" 2>&1 >/dev/null | tail -5"),
        [
            plain("cd web"),
            plain("npm test -- 'a  b' \"c\""),
            plain("tail -5")
        ]
    );
}

#[test]
fn a_redirect_belongs_to_the_command_it_follows() {
    assert_eq!(
        parts("cd web && npm test >out.txt --watch"),
        [plain("cd web"), not_plain("npm test --watch > out.txt")]
    );
}

#[test]
fn a_redirect_on_a_group_belongs_to_all_of_it() {
    assert_eq!(
        parts("{ make; ls; } >> log; pwd"),
        [
            not_plain("make >> log"),
            not_plain("ls >> log"),
            plain("pwd")
        ]
    );
}

#[test]
fn whatever_changes_what_runs_is_in_the_text_and_not_plain() {
    assert_eq!(parts("CI=1 npm test"), [not_plain("CI=1 npm test")]);
    assert_eq!(parts("export A=1 B"), [not_plain("export A=1 B")]);
    assert_eq!(parts("f() { ls; }"), [not_plain("f()"), plain("ls")]);
    assert_eq!(
        parts("for f in a b; do ls; done"),
        [not_plain("for f in a b"), plain("ls")]
    );
    assert_eq!(
        parts("python3 <<'EOF' && ls\n  print(1)\nEOF"),
        [not_plain("python3 <<'EOF'\n  print(1)\nEOF"), plain("ls")]
    );
}

#[test]
fn a_byte_order_mark_and_windows_line_ends_change_nothing() {
    assert_eq!(
        parts("\u{feff}npm ci\r\nnpm test\r\n"),
        [plain("npm ci"), plain("npm test")]
    );
}

#[test]
fn blanks_that_bash_does_not_know_open_no_comment() {
    for blank in ["\x0b", "\x0c", "\r", "\u{a0}", "\\ ", "\\\t"] {
        assert!(
            spells_a_push(&format!("ls {blank}#; git push")),
            "{blank:?}"
        );
    }
}

#[test]
fn spellings_see_through_everything_around_a_command() {
    for command in [
        "CI=1 git push",
        "sudo -u dev env A=1 timeout 30 /usr/bin/git push",
        "git -C ../site -c a=b --no-pager push",
        "\"git\" 'pu'sh",
        "git {push,origin}",
        "git 2>/dev/null push",
        "bash -lc \"cd site && git push\"",
        "echo \"$(git push)\"",
        "echo `git push`",
        "eval git push",
        "echo git push | bash",
        "echo push | xargs git",
        "find . -name .git -execdir git push \\;",
        "watch -n 5 git push",
        "uv run git push",
        "time (git push)",
        "f() { git push; }",
        "cat <<EOF && git push\nx\nEOF",
        "cat <<EOF\nEOF-\n'\nEOF\ngit push\n'",
        "ls\n\\\ngit push",
        "git push 'unclosed",
        "ls ) ; git push",
    ] {
        assert!(spells_a_push(command), "{command:?}");
    }
}

#[test]
fn a_mention_is_not_a_spelling() {
    for command in [
        "echo \"git push\"",
        "echo git push",
        "echo 'a; git push'",
        "git commit -m 'git push'",
        "git stash push",
        "ls # ; git push",
        "cat > notes.md <<EOF\ngit push\nEOF",
        "git commit -m \"$(cat <<'EOF'\nExplain (briefly) why it's\ngit push\nEOF\n)\"",
    ] {
        assert!(!spells_a_push(command), "{command:?}");
    }
}

#[test]
fn a_program_named_by_a_variable_or_a_wildcard_is_hidden() {
    for command in [
        "$GIT push",
        "$(which git) push",
        "`which git` push",
        "sudo \"$@\"",
        "/usr/bin/gi? push",
        "bash -c \"$SCRIPT\"",
        "eval \"$SCRIPT\"",
        "git -c alias.p=push p",
    ] {
        let analysis = read(command);
        assert!(
            analysis.hides_a_program() && !analysis.is_resolved(),
            "{command:?}"
        );
    }
}

#[test]
fn an_unresolved_command_need_not_hide_a_program() {
    for command in [
        "git commit -m \"$(cat msg)\"",
        "npm test `cat flags`",
        "eval ls",
        "eval \"$(cat script)\"",
        "bash -c 'echo $(date)'",
        "cat script | sh",
        "npm test 'unclosed",
        "npm test &&",
        "# nothing",
        "",
    ] {
        let analysis = read(command);
        assert!(
            !analysis.hides_a_program() && !analysis.is_resolved(),
            "{command:?}"
        );
    }
}

#[test]
fn hosts_are_noticed() {
    for command in [
        "pip install -i https://example.org/simple app",
        "sudo curl -s example.org",
        "git clone git@example.org:a/b",
        "rsync -a . backup:app",
        "psql -h 192.0.2.7",
    ] {
        assert!(read(command).names_network_host(), "{command:?}");
    }
    for command in [
        "cargo build",
        "git show HEAD:a.txt",
        "curl --version",
        "npm i a@1.2.3",
    ] {
        assert!(!read(command).names_network_host(), "{command:?}");
    }
}

#[test]
fn secret_variables_are_noticed_only_where_they_expand() {
    for command in [
        "echo $GITHUB_TOKEN",
        "make \"KEY=${api_key:-none}\"",
        "bash -c 'echo $DB_PASSWORD'",
        "cat <<EOF\n  $AWS_SECRET_ACCESS_KEY\nEOF",
    ] {
        assert!(read(command).expands_secret_variable(), "{command:?}");
    }
    for command in ["echo '$GITHUB_TOKEN'", "echo $PWD $PATH $KEYBOARD"] {
        assert!(!read(command).expands_secret_variable(), "{command:?}");
    }
}

const LARGEST: usize = 256 * 1024;

fn filled(unit: &str) -> String {
    unit.repeat(LARGEST / unit.len())
}

#[test]
fn the_last_clause_of_a_very_long_command_is_still_read() {
    for start in [
        format!("echo '{}' && ", filled("a|")),
        format!("cat > a.md <<'EOF'\n{}EOF\n", filled("| a | b |\n")),
        filled("echo a line of ordinary length && "),
    ] {
        assert_eq!(
            read(&format!("{start}rm -rf /")).floor(),
            Some(Floor::ErasesSystem)
        );
    }
}

#[test]
fn a_command_too_deep_or_too_tangled_to_read_is_cut_short_and_hides_a_program() {
    let nested =
        |open: &str, close: &str| format!("{}ls{}", open.repeat(20_000), close.repeat(20_000));
    for command in [
        nested("( ", " )"),
        nested("echo $(", ")"),
        nested("{ ", "; }"),
        nested("sudo ", ""),
        nested("eval ", ""),
        filled("a|"),
        filled(")"),
        filled("\"${"),
        format!("{{ {} }} > {}", "a;".repeat(5_000), "b".repeat(100_000)),
    ] {
        let analysis = read(&command);
        assert!(analysis.was_cut_short(), "{}", &command[..20]);
        assert!(analysis.hides_a_program() && !analysis.is_resolved());
    }
    assert_eq!(parts("ls"), [plain("ls")], "the parser starts afresh");
}

#[test]
fn a_character_far_outside_ascii_after_a_brace_is_only_text() {
    assert_eq!(parts("echo {\u{10ffff}"), [plain("echo {\u{10ffff}")]);
}
