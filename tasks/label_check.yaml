# Classes a benchmark's question by the taxonomy of MMLU-Redux (Gema et al.). The wording is this project's.
name: label_check
instructions: >-
  You check questions from a multiple-choice benchmark, whose answer key may be wrong.
  Work out the answer yourself before you look at the key.
blocks:
  - {field: question, heading: Question}
  - {field: options, heading: Options}
  - {field: key, heading: Answer key, judged: true}
system_field: subject
dimensions:
  error_type:
    question: Which is the first of these classes that applies?
    choices:
      bad_question_clarity: The question is unclear, or lacks something needed to answer it
      bad_options_clarity: The options are unclear, repeat each other or miss the question
      no_correct_answer: None of the options is right
      multiple_correct_answers: Two or more options are right
      wrong_groundtruth: Exactly one option is right, and the key names another
      ok: The question is sound and the key is right
