"""Exams: judges take a multiple-choice benchmark, and the answers show which of its questions are doubtful.

`question_sets` reads a benchmark, with `question_rows`. `run` puts it to the judges as `asking` words it,
or takes in `predictions`. `answers` reads a reply's letter, unless the reply has `second_thoughts`. `results` turns the
`records` into tables, with `marking` and `suspects`. `label_check` lets a panel judge the questions.
"""
