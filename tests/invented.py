"""Data for each job whose labels show in its words, so that a tiny encoder can learn them."""

import random

TOPICS = {
    "green": "garden sunny picnic coffee football holiday",
    "amber": "tired worried stressed lonely exams sleepless",
    "red": "hopeless worthless trapped empty burden despair",
    "crisis": "goodbye tonight final note farewell decided",
}
FILLER = "i the it was and my so today really just feel think about again very some this that we you"
CUES = {"sunny": "garden sunny picnic", "weary": "tired stressed sleepless"}
TALK = (TOPICS["green"], TOPICS["red"])
WORDS = "garden sunny picnic coffee football holiday tired worried stressed lonely exams sleepless tonight note"


def invent_posts(people, seed=0, posts_each=1):
    shuffler = random.Random(seed)
    rows = []
    for person in range(people):
        label = list(TOPICS)[person % 4]
        for number in range(posts_each):
            words = shuffler.choices(FILLER.split(), k=8) + shuffler.choices(TOPICS[label].split(), k=4)
            shuffler.shuffle(words)
            text = f"{' '.join(words[:6])}. {' '.join(words[6:])}."
            rows.append({"id": f"{seed}-{person}-{number}", "author": f"p{person}", "text": text, "label": label})
    return rows


def invent_sentence(topic, shuffler):
    return " ".join(shuffler.choices(FILLER.split(), k=3) + shuffler.choices(TOPICS[topic].split(), k=3)) + "."


def invent_tagged(count, seed=0):
    """Sentences with none, one or both of two traits, which show in their words."""
    shuffler = random.Random(seed)
    rows = []
    for number in range(count):
        labels = [name for name in CUES if shuffler.random() < 0.35]
        words = shuffler.choices(FILLER.split(), k=7)
        words += [word for name in labels for word in shuffler.choices(CUES[name].split(), k=2)]
        shuffler.shuffle(words)
        rows.append({"id": f"{seed}-{number}", "author": f"p{number}", "text": " ".join(words), "labels": labels})
    return rows


def invent_interviews(people, seed=0, shown_by="Participant"):
    """The outcome shows only in the words of `shown_by`."""
    shuffler, rows = random.Random(seed), []
    for person in range(people):
        for speaker in ("Interviewer", "Participant") * 3:
            topic = TALK[person % 2] if speaker == shown_by else " ".join(TALK)
            words = shuffler.choices(FILLER.split(), k=6) + shuffler.choices(topic.split(), k=4)
            text = " ".join(shuffler.sample(words, 10)) + "."
            score = 10 * (person % 2) + person % 9
            rows.append({"interview": f"{seed}-{person:02}", "speaker": speaker, "text": text, "phq8": score})
    return rows


def invent_forum(threads, seed=0):
    """A reply takes up its help post's words. Green is ReachOut's label for calm, which spares the risk model."""
    shuffler, rows = random.Random(seed), []
    for thread in range(threads):
        topic = shuffler.sample(WORDS.split(), 3)
        for turn, author in enumerate([f"seeker{thread}", f"helper{thread % 5}", f"helper{5 + thread % 3}"]):
            words = [shuffler.choice(["i feel", "we think", "you really", "today it was"]) for _ in range(3)]
            ending = ("so", "very", "just")[seed] + shuffler.choice(".?!")
            text = f"{words[0]} {topic[0]} and {topic[1]}. {words[1]} the {topic[2]} again, {words[2]} {ending}"
            place = {"id": f"{seed}-{thread}-{turn}", "parent": f"{seed}-{thread}-0" if turn else None}
            rows.append(place | {"author": author, "text": text, "label": "green" if turn else "amber"})
    return rows
