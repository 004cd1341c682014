# Fables from English into Romanian. The dimensions, scale and score shape are the study's; the wording is this project's.
name: tf2_translation
instructions: You judge Romanian translations of English fables. Compare each with its source. Be strict, and use the whole scale.
blocks:
  - {field: fable, heading: English source}
  - {field: translated_fable, heading: Romanian translation, judged: true}
system_field: translator_model
dimensions:
  accuracy:
    question: Does it say what the source says?
    scale: [1, 5]
    levels:
      1: Most of the meaning is lost
      2: Important events are wrong or missing
      3: The plot survives, with several wrong details
      4: One or two small slips
      5: Nothing is added, dropped or changed
  fluency:
    question: Is it correct, natural Romanian?
    scale: [1, 5]
    levels:
      1: Barely readable
      2: Errors in most sentences
      3: Readable, but plainly translated
      4: Natural, with a rare slip
      5: A native writer could have written it
  coherence:
    question: Do the sentences connect, with steady names, tenses and references?
    scale: [1, 5]
    levels:
      1: The story cannot be followed
      2: The thread is often lost
      3: Some jumps or unclear references
      4: One rough join
      5: Flows from start to end
  style:
    question: Does it keep the tone and voice of the fable?
    scale: [1, 5]
    levels:
      1: No trace of the voice
      2: Mostly the wrong register
      3: The voice comes and goes
      4: The voice is kept, a little flatter
      5: As vivid as the source
  cultural_pragmatic:
    question: Do idioms, implied meaning and the moral work for a Romanian reader?
    scale: [1, 5]
    levels:
      1: The moral is lost or reversed
      2: Word-for-word idioms hide the point
      3: The point arrives in foreign phrasing
      4: Well adapted, with a nuance lost
      5: All of them land as in the source
