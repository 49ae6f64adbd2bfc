//! Recognises secrets, and the files and variables that hold them.
//!
//! These are judgements by name and shape. They err towards "secret", which costs a question to
//! a person; only [`is_credential_file`] is strict enough to refuse a command on.

use std::sync::LazyLock;

pub use super::secret_text::holds_secret;

/// Directories that exist to hold credentials.
const CREDENTIAL_DIRECTORIES: &[&str] = &[".ssh", ".aws", ".gnupg", ".password-store"];

/// Files in those directories that hold none.
const PUBLIC_FILES: &[&str] = &["authorized_keys", "config", "known_hosts"];

/// Files that exist to hold credentials, as the ends of their paths.
const CREDENTIAL_FILES: &[&str] = &[
    ".authinfo",
    ".cargo/credentials",
    ".cargo/credentials.toml",
    ".codex/auth.json",
    ".credentials.json",
    ".docker/config.json",
    ".dockercfg",
    ".gem/credentials",
    ".git-credentials",
    ".kube/config",
    ".netrc",
    ".npmrc",
    ".pgpass",
    ".pypirc",
    ".vault-token",
    "application_default_credentials.json",
    "etc/gshadow",
    "etc/shadow",
    "gh/hosts.yml",
    "id_dsa",
    "id_ecdsa",
    "id_ed25519",
    "id_rsa",
    "oauth_creds.json",
];

/// Files in which common tools keep a token among their settings, as the ends of their paths.
const TOOL_SETTINGS: &str = "
    .ansible/galaxy_token .bundle/config .cabal/config .circleci/cli.yml .composer/auth.json .config/hub
    .dbt/profiles.yml .expo/state.json .fly/config.yml .gradle/gradle.properties .hex/hex.config .jfrog/jfrog-cli.conf
    .m2/settings.xml .m2/settings-security.xml .mc/config.json .netlify/config.json .pip/pip.conf
    .railway/config.json .snowflake/config.toml .snowflake/connections.toml .snowsql/config .supabase/access-token
    .wrangler/config/default.toml argocd/config configstore/firebase-tools.json configstore/snyk.json
    doctl/config.yaml github-copilot/apps.json github-copilot/hosts.json glab-cli/config.yml hcloud/cli.toml
    helm/registry/config.json helm/repositories.yaml netlify/config.json ngrok/ngrok.yml .ngrok2/ngrok.yml
    nuget/nuget.config op/config pip/pip.conf pypoetry/auth.toml scw/config.yaml sops/age/keys.txt
    composer/auth.json containers/auth.json com.vercel.cli/auth.json opencode/auth.json
    stripe/config.toml .config/askfirst/key kubernetes/admin.conf k3s/k3s.yaml etc/master.passwd";

/// Directories in which any file may be secret.
const SECRET_DIRECTORIES: &[&str] = &[
    ".azure",
    ".cloudflared",
    ".docker",
    ".doppler",
    ".kube",
    ".oci",
    ".secrets",
    "gcloud",
    "keychains",
    "keyrings",
    "secrets",
];

const SECRET_NAMES: &[&str] = &[
    ".boto",
    ".claude.json",
    ".databrickscfg",
    ".dev.vars",
    ".envrc",
    ".fetchmailrc",
    ".flaskenv",
    ".htpasswd",
    ".msmtprc",
    ".my.cnf",
    ".mylogin.cnf",
    ".pg_service.conf",
    ".s3cfg",
    ".sentryclirc",
    ".terraformrc",
    ".vault_pass",
    ".wakatime.cfg",
    ".yarnrc",
    ".yarnrc.yml",
    "_netrc",
    "cookies.sqlite",
    "credentials.tfrc.json",
    "env.local",
    "env.production",
    "environ",
    "gshadow-",
    "kaggle.json",
    "key4.db",
    "kubeconfig",
    "local.settings.json",
    "login data",
    "logins.json",
    "pgpass.conf",
    "rclone.conf",
    "shadow-",
    "stored_tokens",
    "terraform.rc",
    "wp-config.php",
];

/// What editors, patches and people add to the name of a copy.
const COPY_EXTENSIONS: &[&str] = &[
    "back", "backup", "bak", "bk", "bkp", "copy", "gz", "new", "old", "orig", "original", "prev",
    "rej", "save", "saved", "swn", "swo", "swp", "temp", "tmp",
];

const SECRET_EXTENSIONS: &[&str] = &[
    "env", "jks", "kdbx", "key", "keystore", "keytab", "p12", "p8", "pem", "pfx", "ppk", "secret",
    "tfstate", "tfvars", "token",
];

/// Names that mark a secret when the file holds data, as `secrets.yml` does and `secrets.rs` does not.
const SECRET_STEMS: &[&str] = &[
    "client_secret",
    "credentials",
    "passwords",
    "secret",
    "secrets",
    "service-account",
    "service_account",
    "token",
];

const DATA_EXTENSIONS: &[&str] = &[
    "",
    "cfg",
    "conf",
    "csv",
    "db",
    "ini",
    "json",
    "properties",
    "toml",
    "txt",
    "xml",
    "yaml",
    "yml",
];

/// Extensions of files that are made to be shared, such as `.env.example` and `id_rsa.pub`.
const SHARED_EXTENSIONS: &[&str] = &["dist", "example", "pub", "sample", "template"];

/// Whether the file or directory at `path` is one that usually holds secrets.
pub(crate) fn is_secret_file(path: &str) -> bool {
    FilePath::new(path).or_its_original(FilePath::is_secret)
}

/// The names under which cloud consoles hand out keys, such as `client_secret_12` and `serviceAccountKey`.
fn is_cloud_key(stem: &str) -> bool {
    let letters = stem.replace(['-', '_', '.'], "");
    ["clientsecret", "serviceaccount", "adminsdk", "privatekey"]
        .iter()
        .any(|it| letters.contains(it))
        || ["credentials", "secrets", "apikey", "apikeys", "keyfile"]
            .iter()
            .any(|it| letters.ends_with(it))
        || stem.rsplit(['-', '_', '.']).next() == Some("key")
}

/// As [`is_secret_file`], for an argument that may be no file at all. A bare `token` or
/// `credentials` is more often a package or a test.
pub(crate) fn is_named_as_a_secret(path: &str) -> bool {
    let file = FilePath::new(path);
    let is_bare = SECRET_STEMS.contains(&file.name())
        && !file.is_credential()
        && !file.is_under(SECRET_DIRECTORIES);
    !is_bare && is_secret_file(path)
}

/// Whether a search term names a key or a password itself, and not just the subject.
pub(crate) fn is_name_of_a_key(term: &str) -> bool {
    const NAMES: &[&str] = &[
        "apikey",
        "secretkey",
        "accesskey",
        "privatekey",
        "clientsecret",
        "awssecret",
        "beginrsa",
        "beginopenssh",
    ];
    let mut letters = term.to_ascii_lowercase();
    letters.retain(|c| c.is_ascii_alphanumeric() || c == '|');
    NAMES.iter().any(|name| letters.contains(name))
}

/// Whether `path` is a file or directory whose very purpose is to hold credentials.
pub(crate) fn is_credential_file(path: &str) -> bool {
    FilePath::new(path).or_its_original(FilePath::is_credential)
}

/// Whether a glob that begins with `start` is close enough to a secret file's name to reach it.
pub(crate) fn begins_a_secret_name(start: &str) -> bool {
    let start = start.to_ascii_lowercase();
    [
        CREDENTIAL_FILES,
        SECRET_DIRECTORIES,
        SECRET_NAMES,
        SECRET_STEMS,
    ]
    .iter()
    .flat_map(|names| names.iter())
    .any(|name| name.starts_with(&start))
}

/// A path in lower case, since some file systems ignore case, with `/` before every component.
struct FilePath(String);

impl FilePath {
    fn new(path: &str) -> Self {
        let mut components = Vec::new();
        for component in path.trim().split(['/', '\\']) {
            match component {
                "" | "." => {}
                ".." => drop(components.pop()),
                _ => components.push(component),
            }
        }
        let mut path = format!("/{}", components.join("/"));
        path.make_ascii_lowercase();
        Self(path)
    }

    fn name(&self) -> &str {
        self.0.rsplit('/').next().unwrap_or_default()
    }

    fn stem_and_extension(&self) -> (&str, &str) {
        self.name().rsplit_once('.').unwrap_or((self.name(), ""))
    }

    fn is_under(&self, directories: &[&str]) -> bool {
        self.0.split('/').any(|name| directories.contains(&name))
    }

    fn ends_with(&self, end: &str) -> bool {
        (self.0.strip_suffix(end)).is_some_and(|rest| rest.ends_with('/'))
    }

    /// Whether `test` holds for this file, or for the one that it is a copy of by its name.
    fn or_its_original(mut self, test: fn(&Self) -> bool) -> bool {
        const MOST_MARKS: usize = 4;
        for _ in 0..MOST_MARKS {
            if test(&self) {
                return true;
            }
            let (directory, name) = self.0.rsplit_once('/').unwrap_or_default();
            match original_name(name) {
                Some(original) => self.0 = format!("{directory}/{original}"),
                None => break,
            }
        }
        false
    }

    fn is_secret(&self) -> bool {
        static SETTINGS: LazyLock<Vec<&str>> =
            LazyLock::new(|| TOOL_SETTINGS.split_whitespace().collect());
        let name = self.name();
        let (stem, extension) = self.stem_and_extension();
        if self.is_under(CREDENTIAL_DIRECTORIES) || self.is_under(SECRET_DIRECTORIES) {
            return true;
        }
        let is_env = |rest: &str| !rest.starts_with(|c: char| c.is_ascii_alphabetic());
        let holds_data = DATA_EXTENSIONS.contains(&extension);
        !SHARED_EXTENSIONS.contains(&extension)
            && (self.is_credential()
                || SECRET_NAMES.contains(&name)
                || SECRET_EXTENSIONS.contains(&extension)
                || (SECRET_STEMS.contains(&stem) && holds_data)
                || (extension == "json" && is_cloud_key(stem))
                || CREDENTIAL_FILES.contains(&stem)
                || name.strip_prefix(".env").is_some_and(is_env)
                || (stem.ends_with(".env") && (holds_data || extension == "local"))
                || [
                    ".dev.vars.",
                    ".envrc.",
                    "id_rsa",
                    "id_ecdsa",
                    "id_ed25519",
                    "ssh_host_",
                ]
                .iter()
                .any(|start| name.starts_with(start))
                || (name.starts_with('.') && name.ends_with("_history"))
                || name.ends_with(".tfvars.json")
                || name.starts_with("askfirst.db")
                || SETTINGS.iter().any(|end| self.ends_with(end)))
    }

    fn is_credential(&self) -> bool {
        let name = self.name();
        !SHARED_EXTENSIONS.contains(&self.stem_and_extension().1)
            && (name == ".env"
                || name.starts_with(".env.")
                || CREDENTIAL_FILES.iter().any(|end| self.ends_with(end))
                || (self.is_under(CREDENTIAL_DIRECTORIES) && !PUBLIC_FILES.contains(&name)))
    }
}

/// `name` without its last mark of a copy, as in `a~`, `#a#`, `.a.swp`, `a.bak`, `a.1` and `a copy.yml`.
fn original_name(name: &str) -> Option<String> {
    let trimmed = name.trim_matches(['~', '#']);
    if trimmed != name {
        return Some(trimmed.trim_end_matches('.').to_owned());
    }
    if let Some((start, end)) = name.split_once(" copy").or_else(|| name.split_once(" (")) {
        let extension = end.find('.').map_or("", |at| &end[at..]);
        return Some(format!("{}{extension}", start.trim_end_matches([' ', '-'])));
    }
    let (stem, mark) = name.rsplit_once(['.', '-', '_'])?;
    // `token_2` and `secret-new` are names of their own, and `token.2` is a copy.
    let is_marked = name[stem.len()..].starts_with('.') || stem.contains('.');
    let is_number = mark
        .trim_start_matches('~')
        .bytes()
        .all(|it| it.is_ascii_digit());
    let stem = match mark {
        // Vim hides its copy behind a dot, unless the file has one already.
        "swn" | "swo" | "swp" if !FilePath::new(stem).is_secret() => {
            stem.strip_prefix('.').unwrap_or(stem)
        }
        _ => stem,
    };
    (is_marked && (is_number || COPY_EXTENSIONS.contains(&mark))).then(|| stem.to_owned())
}

/// Whether a variable, field or search term of this name is likely to be about a secret.
pub(crate) fn is_secret_name(name: &str) -> bool {
    const ANYWHERE: &[&str] = &[
        "apikey",
        "credential",
        "database_url",
        "passphrase",
        "passwd",
        "password",
        "secret",
        "token",
    ];
    const WHOLE: &[&str] = &[
        "auth", "cookie", "creds", "dsn", "jwt", "key", "pass", "pat", "pw",
    ];
    let name = name.to_ascii_lowercase();
    ANYWHERE.iter().any(|mark| name.contains(mark))
        || name.ends_with("_pwd")
        || name
            .split(|c: char| !c.is_ascii_alphabetic())
            .any(|word| WHOLE.contains(&word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secret_files_are_known_however_the_path_is_written() {
        for path in [
            ".env",
            "web/.ENV.local",
            "client_secret_12.json",
            "keys/serviceAccountKey.json",
            "gcp-key.json",
            "prod.env",
            "~/.ssh",
            "~/.ssh/config",
            r"C:\Users\dev\.aws\credentials",
            "/etc/./x/../shadow",
            "/proc/self/environ",
            "tls/server.key",
            "config/secrets.yml",
            "~/.zsh_history",
            "id_ed25519.bak",
        ] {
            assert!(is_secret_file(path), "{path}");
        }
    }

    #[test]
    fn files_that_only_sound_secret_are_not() {
        for path in [
            ".env.example",
            "src/secrets.rs",
            "src/token.ts",
            "docs/environment.md",
            "id_rsa.pub",
            "keyboard.c",
            "css/shadow",
            "",
        ] {
            assert!(!is_secret_file(path), "{path}");
        }
    }

    #[test]
    fn only_files_made_for_credentials_are_certain() {
        assert!(is_credential_file("~/.ssh/deploy"));
        assert!(!is_credential_file("~/.ssh/deploy.pub"));
        assert!(!is_credential_file("~/.ssh/known_hosts"));
        assert!(!is_credential_file("tls/chain.pem"));
    }

    #[test]
    fn keys_are_known_by_their_shape_or_their_label() {
        for text in [
            "deploy --token a1b2c3d4e5f6",
            "deploy --api-key='abcdefghijklmnopqrstuvwx'",
            "DB_PASSWORD=swordfish make",
            "curl -H 'Authorization: Bearer 0a1b2c3d4e' example.org",
            "curl -s -u admin:swordfish example.org",
            "psql postgres://app:swordfish@db.example.org/app",
            "mysql -u root -pswordfish",
            r#"{"client_secret": "0a1b2c3d4e"}"#,
            "echo ghp_0000aaaa1111bbbb",
        ] {
            assert!(holds_secret(text), "{text}");
        }
    }

    #[test]
    fn a_reference_to_a_secret_is_not_one() {
        for text in [
            "deploy --token $TOKEN",
            "deploy --token \"$(cat token)\"",
            "docker login --password-stdin",
            "curl --key certs/client-2024.pem example.org",
            "sort --key=2",
            "git commit -m 'Refresh the token: expired ones fail'",
            "git show 0123456789abcdef0123456789abcdef01234567",
            "docker run -u 1000:1000 -p 80:80 app",
            "git checkout task-runner-with-a-long-name",
        ] {
            assert!(!holds_secret(text), "{text}");
        }
    }
}
