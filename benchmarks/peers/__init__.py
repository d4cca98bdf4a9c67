"""What a user might run instead: other encoders, embedding the same sentences. None of this imports heedful."""

INT8, SENTENCE_TRANSFORMERS, BERT = "stock int8 ONNX", "sentence-transformers", "BERT-base"
MINILM = {
    "en": "sentence-transformers/all-MiniLM-L6-v2",
    "zh": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
}
BERT_BASE = {"en": "google-bert/bert-base-uncased", "zh": "google-bert/bert-base-chinese"}
