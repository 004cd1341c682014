# Marked errors in a translation, after MQM. The categories and weights are WMT's; the wording is this project's.
name: mqm
instructions: >-
  You are a careful reviser of translations. Compare the translation with its source, and mark what you would have to
  correct. Many translations have no error, and a wording that merely differs from yours, or from the reference, is none.
  Mark each error once, and at most the five gravest.
reasons: none
score_format: flat
blocks:
  - {field: source_language, heading: Source language, optional: true}
  - {field: target_language, heading: Target language, optional: true}
  - {field: source, heading: Source}
  - {field: reference, heading: Reference translation, optional: true}
  - {field: translation, heading: Translation, judged: true}
group_field: source
aliases:
  source: [src]
  reference: [ref]
  translation: [target, mt, hypothesis]
  source_language: [source_lang, src_lang]
  target_language: [target_lang, tgt_lang]
dimensions:
  errors:
    question: Which errors does the translation have?
    levels:
      minor: A reader would notice it, and still understand rightly
      major: It changes the meaning, or hinders understanding
    errors:
      categories:
        accuracy/mistranslation: The meaning is not the source's
        accuracy/omission: Something in the source is missing
        accuracy/addition: Something is not in the source
        accuracy/untranslated text: Source words are left as they were
        fluency/grammar:
        fluency/spelling:
        fluency/punctuation:
        fluency/register: Too formal or too familiar
        fluency/inconsistency: It is at odds with another part of the text
        fluency/character encoding: Garbled characters
        terminology/inappropriate for context: Not the term that the field uses
        terminology/inconsistent use of terminology:
        style/awkward: Correct, but not how a native writer would put it
        locale convention: A date, number, name or address in the wrong format
        non-translation: It is no translation of this source at all; mark the whole text, and nothing else
        other:
      severities: {minor: 1, major: 5}
      exceptions: {minor fluency/punctuation: 0.1, non-translation: 25}
