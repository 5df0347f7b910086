//! Search by meaning: with the real model, and with a made-up one on a stand-in for the hub.

#![cfg(feature = "semantic")]

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use cleo_model::digest;
use serde_json::{Map, Value, json};

use crate::search::{learn, with_log};
use crate::world::{Run, World, each};

/// The tests' environment is cleared, and a download needs these of the machine's.
fn with_network(run: Run) -> Run {
    let is_needed = |name: &str| {
        let name = name.to_uppercase();
        name.starts_with("HF_") || name.starts_with("SSL_CERT_") || name.ends_with("_PROXY")
    };
    let needed = std::env::vars().filter(|(name, _)| is_needed(name));
    needed.fold(run, |run, (name, value)| run.env(&name, value))
}

fn recall(world: &World, query: &str) -> Value {
    let search = world.call("memory.search", json!({"query": query}));
    search.succeeds().envelope()
}

fn ids(world: &World, query: &str) -> Vec<String> {
    each(&recall(world, query)["result"], "id")
}

fn status(world: &World) -> Value {
    let status = world.cleo(&["semantic", "status"]).json();
    status.succeeds().result()
}

#[test]
fn the_real_model_finds_what_shares_no_word_with_the_question() {
    // The model would never see the second half, were the text not cut into passages.
    let late = "Tabs are four wide. ".repeat(75)
        + &"Staff sign in with a password and a hardware token. ".repeat(12);
    let log = [
        ("Nightly backups", "2020-01-01", "Snapshots go off site."),
        ("House rules", "2020-01-01", &late),
        ("Use kubespray", "2020-01-01", ""),
    ];
    let world = with_log(World::new(), &log);
    let question = "disaster recovery";
    assert_eq!(ids(&world, question), [""; 0]);

    let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("models");
    let enable = with_network(world.cleo(&["semantic", "enable"])).env("HF_HUB_CACHE", cache);
    enable.succeeds().says("3 of 3 records");

    assert_eq!(ids(&world, question)[0], "ADR-001");
    let decisions = world.ok("admin.adr.find", json!({"query": "two-factor login"}));
    assert_eq!(each(&decisions, "id")[0], "ADR-002");
    assert_eq!(ids(&world, "giraffe"), [""; 0]);

    // ONNX Runtime gives these two texts a cosine of 0.496 with the same model.
    let task = world.add(json!({"title": "The automobile needs petrol"}));
    let found = &recall(&world, "Naïve refuelling, car!")["result"]["items"][0];
    assert_eq!(found["id"], task);
    let cosine = found["score"].as_f64().unwrap() / 0.7;
    assert!((cosine - 0.496).abs() < 0.005, "{cosine}");
}

#[test]
fn a_model_that_finds_all_texts_alike_is_scaled() {
    let world = World::new();
    let task = world.add(json!({"title": "cat"}));
    world.add(json!({"title": "dog"}));
    let folder = made_up_model(world.outside("alike"), "cat");
    // As with E5, the prefixes alone bring a query close to every text.
    let prompts = json!({"prompts": {"query": "pet dog dog ", "document": "pet pet dog "}});
    let model = world.at(&folder);
    model.write("config_sentence_transformers.json", prompts.to_string());
    let enable = world.cleo(&["semantic", "enable", "--model", folder.to_str().unwrap()]);
    enable.succeeds();

    assert!(!ids(&world, "giraffe").contains(&task));
    assert_eq!(ids(&world, "pet pet pet")[0], task);
}

/// A BERT without layers, in which `alike` means the same as "pet".
fn made_up_model(folder: PathBuf, alike: &str) -> PathBuf {
    const WORDS: [&str; 6] = ["[CLS]", "[SEP]", "[UNK]", "cat", "pet", "dog"];
    let row = |word: &str| match word {
        "pet" => [1.0, -1.0, 0.0, 0.0],
        _ if word == alike => [1.0, -1.0, 0.0, 0.0],
        "cat" | "dog" => [0.0, 0.0, 1.0, -1.0],
        _ => [0.01, 0.01, -0.01, -0.01_f32],
    };
    let tensors = [
        (
            "word_embeddings.weight",
            vec![6, 4],
            WORDS.map(row).concat(),
        ),
        ("position_embeddings.weight", vec![8, 4], vec![0.0; 32]),
        ("token_type_embeddings.weight", vec![1, 4], vec![0.0; 4]),
        ("LayerNorm.weight", vec![4], vec![1.0; 4]),
        ("LayerNorm.bias", vec![4], vec![0.0; 4]),
    ];
    let (mut header, mut data) = (Map::new(), Vec::new());
    for (name, shape, floats) in tensors {
        let start = data.len();
        data.extend(floats.into_iter().flat_map(f32::to_le_bytes));
        let tensor = json!({"dtype": "F32", "shape": shape, "data_offsets": [start, data.len()]});
        header.insert(format!("embeddings.{name}"), tensor);
    }
    let header = Value::from(header).to_string().into_bytes();
    let weights = [(header.len() as u64).to_le_bytes().into(), header, data].concat();

    let config = json!({"model_type": "bert", "hidden_act": "gelu", "vocab_size": 6, "type_vocab_size": 1,
        "max_position_embeddings": 8, "hidden_size": 4, "intermediate_size": 4, "num_hidden_layers": 0,
        "num_attention_heads": 1, "layer_norm_eps": 1.0});
    let vocabulary: Value = WORDS.into_iter().zip(0..).collect();
    let tokenizer = json!({"pre_tokenizer": {"type": "BertPreTokenizer"}, "model": {"type": "WordPiece", "vocab": vocabulary}});

    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join("model.safetensors"), weights).unwrap();
    fs::write(folder.join("config.json"), config.to_string()).unwrap();
    fs::write(folder.join("tokenizer.json"), tokenizer.to_string()).unwrap();
    folder
}

fn enable(world: &World, alike: &str) -> PathBuf {
    let folder = made_up_model(world.outside(alike), alike);
    let model = folder.to_str().unwrap();
    let enable = world.cleo(&["semantic", "enable", "--model", model]);
    enable.succeeds();
    folder
}

#[test]
fn no_edit_or_change_of_model_leaves_a_wrong_vector() {
    let world = World::new();
    enable(&world, "cat");
    let (first, second) = (
        learn(&world, "cat", &[]),
        world.add(json!({"title": "cat"})),
    );
    assert_eq!(status(&world)["indexed"], 0);
    assert_eq!(ids(&world, "pet"), [&*second, &first]);
    assert_eq!(status(&world)["indexed"], 2);

    world.ok("tasks.update", json!({"taskId": second, "title": "dog"}));
    assert_eq!(ids(&world, "pet"), [first]);
    enable(&world, "dog");
    assert_eq!(ids(&world.worktree("other"), "pet"), [second]);
    assert_eq!(world.git(&["ls-files", ".cleo/cleo.db*"]), "");

    world.cleo(&["semantic", "disable", "--dry-run"]).succeeds();
    assert_eq!(status(&world)["enabled"], true);
    world.cleo(&["semantic", "disable"]).succeeds();
    assert_eq!(ids(&world, "pet"), [""; 0]);
}

#[test]
fn a_search_catches_up_only_so_far_and_finds_the_rest_by_words() {
    let world = World::new();
    enable(&world, "cat");
    let line = |n| json!({"operation": "tasks.add", "params": {"title": format!("cat {n}")}});
    let lines: Vec<_> = (0..70).map(|n| line(n).to_string()).collect();
    world.cleo(&["batch"]).input(lines.join("\n")).succeeds();

    let found = recall(&world, "cat");
    assert_eq!(found["result"]["total"], 70);
    assert!(found["warnings"].to_string().contains("6 new records"));
    let index = world.cleo(&["semantic", "index"]);
    index.succeeds().says("70 of 70");
}

#[test]
fn a_damaged_or_missing_model_is_one_warning_and_words_still_find() {
    let world = World::new();
    let task = world.add(json!({"title": "cat"}));
    let weights = enable(&world, "cat").join("model.safetensors");
    let warns = |said: &str| {
        let found = recall(&world, "cat");
        assert_eq!(each(&found["result"], "id"), [&*task]);
        assert_eq!(found["warnings"].as_array().unwrap().len(), 1);
        assert!(found["warnings"].to_string().contains(said), "{found}");
        assert!(status(&world)["problem"].to_string().contains(said));
    };

    for file in fs::read_dir(world.root.join(".cleo")).unwrap().flatten() {
        if file.file_name().to_string_lossy().contains("vectors") {
            fs::write(file.path(), "rubbish ".repeat(99)).unwrap();
        }
    }
    warns("vectors cannot be used");
    world.cleo(&["semantic", "enable"]).succeeds();
    assert_eq!(ids(&world, "pet"), [&*task]);

    let mut bytes = fs::read(&weights).unwrap();
    *bytes.last_mut().unwrap() ^= 1;
    fs::write(&weights, &bytes).unwrap();
    warns("is damaged");
    fs::write(&weights, &bytes[..99]).unwrap();
    let again = world.cleo(&["semantic", "enable"]).run();
    again.says("model.safetensors cannot be used");

    fs::remove_file(weights).unwrap();
    warns("is missing");
    let write = world.cleo(&["add", "dog"]);
    write.succeeds().never_says("warning");
}

/// Serves a folder as the model `a/b`, once `old/name`. Returns its address, and the requests that it has had.
fn hub(folder: PathBuf) -> (String, Arc<Mutex<String>>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    let checksum = digest::of_bytes(&fs::read(folder.join("model.safetensors")).unwrap());
    let requests = Arc::<Mutex<String>>::default();
    let heard = Arc::clone(&requests);

    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let request = Vec::from_iter(lines.take_while(|line| !line.is_empty())).join(" ");
            *heard.lock().unwrap() += &format!("{request}\n");

            let path = request.split(' ').nth(1).unwrap();
            let file = path.trim_start_matches("/a/b/resolve/main/");
            if let Some(rest) = path.strip_prefix("/old/name/") {
                let moved =
                    format!("location: /a/b/{rest}\r\ncontent-length: 0\r\nconnection: close");
                let _ = write!(stream, "HTTP/1.1 307 Temporary Redirect\r\n{moved}\r\n\r\n");
                continue;
            }
            let (status, body) = match fs::read(folder.join(file)) {
                Ok(_) if request.starts_with("HEAD") => ("302 Found", vec![]),
                Ok(body) => ("200 OK", body),
                Err(_) => ("404 Not Found", vec![]),
            };
            let head = format!(
                "HTTP/1.1 {status}\r\nconnection: close\r\ncontent-length: {}\r\nlocation: {path}\r\n\
                 x-repo-commit: {:040}\r\nx-linked-etag: \"{checksum}\"\r\n\r\n",
                body.len(),
                7
            );
            let _ = stream.write_all(&[head.into_bytes(), body].concat());
        }
    });
    (address, requests)
}

#[test]
fn a_download_honours_the_hubs_variables_and_its_checksum() {
    let world = World::new();
    let served = made_up_model(world.outside("served"), "cat");
    let (address, requests) = hub(served.clone());
    let enable = |home: &str| {
        let run = world.cleo(&["semantic", "enable", "--model", "a/b"]);
        run.env("HF_ENDPOINT", &address)
            .env("HF_HOME", world.outside(home))
    };
    let heard = || std::mem::take(&mut *requests.lock().unwrap());

    let offline = enable("hf").env("HF_HUB_OFFLINE", "1");
    offline.run().says("a/b is not cached");
    assert_eq!(heard(), "");

    enable("hf").env("HF_TOKEN", "made-up").succeeds();
    assert!(heard().contains("Bearer made-up"));
    let snapshot = world.outside(&format!("hf/hub/models--a--b/snapshots/{:040}", 7));
    assert_eq!(status(&world)["folder"], snapshot.to_str().unwrap());

    enable("hf").env("HF_HUB_OFFLINE", "yes").succeeds();
    assert_eq!(heard(), "");
    fs::write(snapshot.join("model.safetensors"), "damaged").unwrap();
    enable("hf").succeeds();

    fs::write(served.join("model.safetensors"), "damaged").unwrap();
    enable("another").run().says("wrong checksum");
    assert_eq!(status(&world)["problem"], Value::Null);
}

#[test]
fn a_download_follows_a_rename_with_the_saved_token_into_ordinary_files() {
    let world = World::new();
    let (address, requests) = hub(made_up_model(world.outside("served"), "cat"));
    let token = world.outside("token");
    fs::write(&token, "made-up\n").unwrap();
    let enable = world.cleo(&["semantic", "enable", "--model", "old/name"]);
    enable
        .env("HF_ENDPOINT", address)
        .env("HF_HOME", world.outside(""))
        .succeeds();

    let heard = requests.lock().unwrap().clone();
    assert!(
        heard
            .lines()
            .all(|request| request.contains("Bearer made-up")),
        "{heard}"
    );
    let folder = PathBuf::from(status(&world)["folder"].as_str().unwrap());
    let permissions = |file: PathBuf| fs::metadata(file).unwrap().permissions();
    assert_eq!(
        permissions(folder.join("model.safetensors")),
        permissions(token)
    );
}

#[test]
fn a_models_prefix_is_used_and_what_cannot_be_followed_is_refused() {
    let world = World::new();
    let task = world.add(json!({"title": "cat"}));
    let folder = enable(&world, "cat");
    assert_eq!(ids(&world, "giraffe"), [""; 0]);
    let prompts = json!({"prompts": {"query": "pet "}}).to_string();
    fs::write(folder.join("config_sentence_transformers.json"), prompts).unwrap();
    assert_eq!(ids(&world, "giraffe"), [task]);

    for (name, file, content, cause) in [
        (
            "max",
            "1_Pooling/config.json",
            r#"{"pooling_mode_max_tokens": true}"#,
            "pools by max_tokens",
        ),
        (
            "dense",
            "modules.json",
            r#"[{"type": "models.Dense"}]"#,
            "the step Dense",
        ),
        ("e5-small", "modules.json", "[]", "needs prefixes"),
    ] {
        let folder = made_up_model(world.outside(name), "cat");
        world.at(&folder).write(file, content);
        let enable = world.cleo(&["semantic", "enable", "--model", folder.to_str().unwrap()]);
        enable.run().says(cause);
    }
}

#[test]
fn the_config_turns_the_model_on_for_a_team_and_fetches_nothing_unasked() {
    let world = with_log(World::on_sqlite(), &[("cat", "2020-01-01", "")]);
    world
        .cleo(&["init"])
        .succeeds()
        .says("cleo semantic enable");
    let (address, requests) = hub(made_up_model(world.outside("served"), "cat"));
    let on = |machine: &str, run: Run| {
        run.env("HF_ENDPOINT", &address)
            .env("HF_HOME", world.outside(machine))
    };
    world.edit(".cleo/config.toml", "project_id", "# Ours.\nproject_id");
    on(
        "lead",
        world.cleo(&["semantic", "enable", "--model", "a/b", "--team"]),
    )
    .succeeds();
    requests.lock().unwrap().clear();

    let clone = world.clone_as("clone");
    on("other", clone.cleo(&["init"]))
        .succeeds()
        .says("fetches a/b");
    let task = clone.add(json!({"title": "pet"}));
    let prompt = |machine| on(machine, clone.cleo(&["prompt", &task])).succeeds();
    prompt("other")
        .says("is not on this machine")
        .never_says("ADR-001");
    prompt("lead")
        .says("ADR-001")
        .says("a guess from the meaning");
    assert_eq!(*requests.lock().unwrap(), "");

    clone.cleo(&["semantic", "disable"]).succeeds();
    prompt("lead").never_says("ADR-001").never_says("warning");
    clone.cleo(&["semantic", "disable", "--team"]).succeeds();
    let config = clone.read(".cleo/config.toml");
    assert!(config.contains("# Ours.") && !config.contains("a/b"));
}
