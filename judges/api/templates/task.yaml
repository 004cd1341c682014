# A task says what to ask about each item. Run it with:  judges run task.yaml items.csv
# Here, items.csv would have the columns article, summary and model, and may have item_id.
name: summary_quality            # goes into file names
instructions: You assess news summaries for a busy reader.
reasons: first                   # the judge gives its reason, then its answer; or last, or none

blocks:                          # the columns that a judge sees, in this order; a.b reaches into nested values
  - {field: article, heading: Article}
  - {field: summary, heading: Summary, judged: true}    # exactly one block is judged
system_field: model              # who wrote the judged text; it is ranked, and never shown to a judge
# group_field: story_id          # items in a group count as one draw; by default, those with the same context

dimensions:                      # each is a scale, a yes/no question or a set of choices
  faithfulness:
    question: Is every claim supported by the article?
    scale: [1, 5]
    weight: 2                    # in the overall score; the default is 1, and 0 leaves it out
    levels: {1: Invents its main claim, 3: One minor claim is unsupported, 5: All supported}
  coverage:
    question: Does it tell the reader what matters most?
    scale: [1, 5]
    levels: {1-2: Misses the main point, 3: Has the main point alone, 4-5: Has the point and its context}
  neutral:
    question: Does it keep its own opinions out?
    yes_no: true                 # counts as 1 or 0, so its mean is a pass rate
  audience:
    question: Who is it written for?
    choices: {G: General readers, E: Experts}

# examples:                      # judged items that show how you score
#   - article: The bridge reopens on Monday after two years of repairs.
#     summary: The bridge has collapsed.
#     answers: {faithfulness: 1, coverage: 1}
#     reason: The article says nothing of a collapse.
