"""The result tables of an exam."""

from dataclasses import replace

from judges.output.common_columns import INTERVAL, ITEM_ID, JUDGE, JUDGE_A, JUDGE_B, ONE_JUDGE, P_HOLM, RANK, N
from judges.output.table import Column, Table

SUBJECT = Column("subject", str, "The benchmark's topic. `all` is the whole benchmark.")
ACCURACY = Column("accuracy", float, "The share of right answers. A reply with no readable answer is wrong.")
WILSON = INTERVAL.but("Wilson's 95% interval of the figure before it.", blank="there are no questions to count")
QUESTIONS = N.but("The number of questions.")

EXAM = Table(
    "exam",
    "Accuracy",
    "The accuracy of every judge that has taken the benchmark, on the whole and on each subject.",
    main="rank judge accuracy ci_low n unanswered",
    digits=3,
).with_columns(
    JUDGE.but("The model. `panel` is the members' majority, for which a tie is no answer."),
    SUBJECT,
    Column(
        "subset",
        str,
        "`all` has every question, `sound` those in which people found no fault, and `corrected` uses the people's "
        "answers as the key.",
    ),
    ACCURACY,
    WILSON.but("Wilson's 95% interval. For a mean of subjects that differ in size, it counts fewer questions than n."),
    QUESTIONS,
    Column("unanswered", int, "The replies with no readable answer."),
    Column("average", str, "Whether the accuracy is the `mean of subjects` or the `share of questions`."),
    Column("subjects", int, "The number of subjects.", detail=True),
    Column("pooled_accuracy", float, "The share of all the questions that are right."),
    Column(
        "official_accuracy",
        float,
        "The accuracy when answers are read by the benchmark's own rule.",
        blank="the panel has no replies of its own",
    ),
    RANK.but(
        "The place, from the best, on the questions that all the ranked judges took. Equal figures share a place. "
        "A judge is ranked if it took at least 90% as many questions as the one that took most.",
        type="UInt32",
        blank="it is the panel's majority, or took too few of the other judges' questions",
    ),
    Column("ranked_on", int, "The number of questions that all the ranked judges took.", detail=True),
    Column("cut", int, "The questions that are not marked, since every reply was cut off too soon.", detail=True),
    Column("departures", str, "How the exam differed from the benchmark's standard protocol.", blank=""),
)
EXAM_OF_ONE = replace(EXAM, main="subject accuracy ci_low n unanswered")  # one judge's subjects, in the terminal
MISTAKES = Table("mistakes", "Shared mistakes", "How often two judges make the same mistake.").with_columns(
    JUDGE_A,
    JUDGE_B,
    Column("same_mistake", float, "Of the questions that both got wrong, the share on which they chose one option."),
    WILSON,
    N.but("The number of questions that both got wrong."),
    Column("by_chance", float, "The share to expect if each picked a wrong option at random."),
)
ERRORS = Table(
    "errors",
    "Questions that people faulted, in the whole benchmark and among those that the judges took",
    "The faults that people found in the benchmark's questions, by subject and type.",
    main="subject flawed n error_rate ci_low taken flawed_taken",
    printed_rows=6,
).with_columns(
    SUBJECT,
    Column("flawed", int, "The number of questions that people faulted."),
    Column("error_rate", float, "The share of the questions that people faulted.", digits=4),
    WILSON,
    N.but("The number of questions in the benchmark, whether or not a judge took them."),
    Column("bad_question_clarity", int, "The questions that are unclear."),
    Column("bad_options_clarity", int, "The questions whose options are unclear."),
    Column("no_correct_answer", int, "The questions with no right option."),
    Column("multiple_correct_answers", int, "The questions with several right options."),
    Column("wrong_groundtruth", int, "The questions whose key is wrong."),
    Column("expert", int, "The questions that it would take an expert to check."),
    Column("taken", int, "The number of questions that at least one judge took."),
    Column("flawed_taken", int, "The number of questions that a judge took and people faulted."),
)
ROBUSTNESS = Table(
    "robustness",
    "Accuracy over wordings and rotations, by the benchmark's keys",
    "How far each judge's accuracy depends on the set-up, on the questions that it answered in every set-up.",
    digits=3,
).with_columns(
    ONE_JUDGE,
    Column("lowest", float, "The lowest accuracy under any wording or rotation of the options."),
    Column("highest", float, "The highest accuracy under any wording or rotation of the options."),
    Column("spread", float, "The highest accuracy less the lowest."),
    Column("same_answer", float, "The share of the questions with the same answer in every set-up."),
    Column("likes", str, "The letters that it chooses more often than chance can explain.", blank=""),
    QUESTIONS,
)
SETUPS = Table("setups", "Set-ups", "The accuracy under each wording and rotation.", digits=3).with_columns(
    ONE_JUDGE, Column("setup", str, "The wording, or the rotation of the options."), ACCURACY, WILSON, QUESTIONS
)
LETTERS = Table("letters", "Letters", "Each judge's liking for a letter, over the rotations.", digits=3).with_columns(
    ONE_JUDGE,
    Column("letter", str, "The letter of an option."),
    Column("chosen", float, "The share of its answers that have this letter."),
    Column("keyed", float, "The share of the keys that have this letter."),
    Column("excess", float, "The first share less the second."),
    INTERVAL,
    QUESTIONS,
    P_HOLM.but(
        "The chance of an excess this large from a judge with no liking, allowing for the number of letters.",
        blank="there are too few questions",
    ),
)
SUSPECTS = Table(
    "suspects",
    "Doubtful questions",
    "The questions on which most judges agree against the key, or that the panel faulted. The strongest come first.",
    main="item_id key agreed_answer agreeing examined panel_class people_class",
    printed_rows=10,
).with_columns(
    ITEM_ID.but("The question's id."),
    SUBJECT.but("The question's topic."),
    Column("key", str, "The answer that the benchmark takes to be right."),
    Column("agreed_answer", str, "The other answer that most judges agree on.", "the judges agree on no other answer"),
    Column("agreeing", int, "The number of judges that gave that answer."),
    Column("examined", int, "The number of judges that were asked."),
    Column("panel_class", str, "The fault that the panel named when it checked the question.", "the panel named none"),
    Column("people_class", str, "The fault that people found, or `ok`.", "people did not check it"),
    Column("question", str, "The question's text.", detail=True),
)
DETECTION = Table(
    "detection", "Flagged questions against people's labels", "How well each method finds what people faulted."
).with_columns(
    Column("method", str, "`agreement` is judges agreeing against the key, and `label_check` is asking the panel."),
    SUBJECT,
    QUESTIONS,
    Column("flagged", int, "The questions that the method flagged."),
    Column("faulted", int, "The questions that people faulted."),
    Column("both", int, "The questions that were flagged and faulted."),
    Column("precision", float, "The share of the flagged questions that people faulted.", "none was flagged"),
    Column("recall", float, "The share of the faulted questions that were flagged.", "none was faulted"),
    Column("f2", float, "A mean of those two, in which recall counts for more."),
)

LABEL_TABLES = (SUSPECTS, DETECTION)  # the task `label_check` has these too
TABLES = (EXAM, MISTAKES, ERRORS, ROBUSTNESS, SETUPS, LETTERS, *LABEL_TABLES)
