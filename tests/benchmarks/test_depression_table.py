import json

from benchmarks.papers.depression_table import main
from tests.invented import invent_interviews


def test_one_command_rebuilds_the_table_from_a_daic_folder(encoder, tmp_path):
    folder, scores = tmp_path / "daic", {}
    for row in invent_interviews(36):
        person = 300 + int(row["interview"][-2:])
        file, scores[person] = folder / f"{person}_P/{person}_TRANSCRIPT.csv", row["phq8"]
        file.parent.mkdir(parents=True, exist_ok=True)
        so_far = file.read_text() if file.exists() else "start_time\tstop_time\tspeaker\tvalue\n"
        file.write_text(f"{so_far}1\t2\t{row['speaker'].replace('Interviewer', 'Ellie')}\t{row['text'][:-1]}\n")
    rows = [f"{person},{score}\n" for person, score in scores.items()]
    (folder / "train_split_Depression_AVEC2017.csv").write_text("".join(["Participant_ID,PHQ8_Score\n", *rows[:26]]))
    (folder / "full_test_split.csv").write_text("".join(["Participant_ID,PHQ_Score\n", *rows[26:]]))

    main([str(folder), "-o", str(tmp_path / "table.json"), "--small", "--encoder", encoder])

    table = json.loads((tmp_path / "table.json").read_text())
    areas = {system: found["auc"]["value"] for system, found in table["scores"]["depressed"].items()}
    assert list(areas)[:5] == ["Attention-BiLSTM", "fastText", "TextCNN", "BERT", "BERT-TextCNN-BiGRU"]
    assert table["examples"] == 10  # the published test split
    assert min(areas["Attention-BiLSTM"], areas["BERT-TextCNN-BiGRU"]) > 0.8 > areas["interviewer only"]
