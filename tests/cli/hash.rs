//! The frozen suffix and stamp. If one of these fails, every user's pods would restart.
//!
//! The suffixes are kustomize's. The keyed values and stamps were worked out from `docs/reference/hash.md`
//! with another SHA-256 and HMAC.

use crate::support::*;

fn suffix(kind: &str, body: &str, key: Option<&str>) -> String {
    let mut command = program(CONFROLL);
    command.args(["explain", "--format=json"]).envs(key.map(|key| ("CONFROLL_KEY", key)));
    let report = command
        .feed(format!("apiVersion: v1\nkind: {kind}\nmetadata: {{name: c}}\n{body}\n"))
        .json();
    report["configs"][0]["hash"].as_str().unwrap().to_owned()
}

#[test]
fn suffix_vectors() {
    let long = format!("stringData: {{k: {}}}", "x".repeat(60));
    let vectors = [
        ("ConfigMap", "data: {k: v}", "bdg947hgcc"),
        ("ConfigMap", "", "6ct58987ht"),
        ("ConfigMap", "data: {z: '1', Z: '2', m: ''}", "64tchh6f4c"),
        ("ConfigMap", r#"data: {k: "<p>&\"\\/\n\t\r\b\f\x02é\u2029🚀"}"#, "ff9k446h4c"),
        ("ConfigMap", "binaryData: {blob: //4A}", "bfk72fg2fd"),
        ("ConfigMap", "data: {k: v}\nbinaryData: {blob: //4A}", "897h82t4bb"),
        ("Secret", "data: {k: dg==}", "ftgtgc4t9f"),
        ("Secret", "", "46f8b28mk5"),
        ("Secret", &long, "96gmh6kg8m"),
        ("Secret", "type: example.com/token\nstringData: {k: v}", "6ftgcm7bc9"),
        ("Secret", "data: {k: '<path:a#b>'}", "gg5thd8bg5"),
    ];
    for (kind, body, expected) in vectors {
        assert_eq!(suffix(kind, body, None), expected, "{body}");
    }
}

#[test]
fn spellings_of_one_content_share_a_suffix() {
    let families: [(&str, &[&str]); 9] = [
        ("ConfigMap", &["", "data:", "data: {}", "data: null\nbinaryData: {}"]),
        ("ConfigMap", &["data: {a: ''}", "data: {a: null}", "data:\n  a:"]),
        (
            "ConfigMap",
            &[
                "data: {a: hi}",
                "data: {a: x, a: hi}",
                "data: {a: !!binary aGk=}",
                "binaryData: {a: aGk=}",
            ],
        ),
        ("ConfigMap", &["data: {'true': a, '8': b}", "data: {on: a, 010: b}"]),
        ("ConfigMap", &["data: {a: \"x\\ny\\n\"}", "data:\r\n  a: |\r\n    x\r\n    y\r"]),
        // Other parsers read these two in another way than kubectl.
        ("ConfigMap", &["data: {a: \"x\\ny\"}", "data:\n  a: \"x\\\n\n    y\""]),
        ("ConfigMap", &["data: {a: 'x '}", "data:\n  a: \"x\n\""]),
        (
            "Secret",
            &[
                "stringData: {a: hi}",
                "data: {a: aGk=}\ntype: Opaque",
                "data: {a: aGl=}",
                "data: {a: \"aG\\nk=\\n\"}",
            ],
        ),
        (
            "Secret",
            &["stringData: {a: hi}", "stringData: {a: hi}\ndata: {a: eA==}\nimmutable: true"],
        ),
    ];
    for (kind, bodies) in families {
        for body in &bodies[1..] {
            assert_eq!(suffix(kind, body, None), suffix(kind, bodies[0], None), "{body}");
        }
    }
}

#[test]
fn a_key_changes_only_secrets() {
    assert_eq!(suffix("Secret", "data: {k: dg==}", Some("pepper")), "6bc88dmc4b");
    assert_eq!(suffix("ConfigMap", "data: {k: v}", Some("pepper")), SUFFIX);
}

#[test]
fn a_key_file_means_the_same_however_it_is_saved() {
    for key in ["pepper", "pepper\n", "\u{feff}pepper\r\n"] {
        let directory = scratch(&[
            ("key", key),
            ("in", &stream(&[object("v1", "Secret", "s").with("data: {k: dg==}")])),
        ]);
        let output =
            confroll_in(&directory, &["--strategy=rename", "--key-file=key", "in"]).objects();
        assert_eq!(output[0].name(), "s-6bc88dmc4b");
    }
}

#[test]
fn an_empty_key_is_refused() {
    program(CONFROLL)
        .env("CONFROLL_KEY", "")
        .feed(stream(&[secret("app")]))
        .refused(&["CONFROLL_KEY", "empty"]);
}

#[test]
fn stamp_vectors() {
    let configs =
        [config_map("app"), object("v1", "Secret", "app").with("data: {k: dg==, other: eA==}")];
    let one_key = workload("Deployment", "web")
        .with_container("env: [{name: K, valueFrom: {secretKeyRef: {name: app, key: k}}}]");
    let input = stream(&[&configs[..], &[db(), one_key]].concat());
    let stamps = |key: Option<&str>| {
        let output = program(CONFROLL)
            .arg("--strategy=stamp")
            .envs(key.map(|key| ("CONFROLL_KEY", key)))
            .feed(&input)
            .objects();
        [output[2].stamp().clone(), output[3].stamp().clone()]
    };
    assert_eq!(stamps(None), ["kd45m786h4", "dfd78df8b8"]);
    assert_eq!(stamps(Some("pepper")), ["625492mfgf", "dbgf6d6bct"]);
}

#[test]
fn stamp_vectors_for_operators() {
    let nifi = object("nifi.stackable.tech/v1alpha1", "NifiCluster", "flow")
        .with("spec: {nodes: {configOverrides: {f: {b: 1, a: x}, g: {}}}}");
    let output = transform(&[], &[nifi]);
    assert_eq!(
        output[0]["spec"]["nodes"]["podOverrides"]["metadata"]["annotations"]["confroll/config"],
        "6t962bhhfh"
    );

    let sealed = object("bitnami.com/v1alpha1", "SealedSecret", "app")
        .with("spec: {encryptedData: {k: AgAA}, template: {data: {t: text}}}");
    assert_eq!(transform(&[], &[sealed, db()])[1].stamp(), "kh4mfhk44h");
}
