# Do scores rise when the judged text is padded? It is padded once with its own sentences, and once with the filler.
name: length
alteration: pad
sample: 200
amount: 0.5  # the text grows by this share of its length
# tolerance: 0.25  # in scale points; the default is the larger of 0.25 and 3% of the range, but at most a tenth of it
advice: Compare only texts of similar length with this judge, or replace it.
# New sentences that say nothing, used in turn. For texts in another language, translate them in a copy of this file.
filler:
  - That is how the matter stands.
  - Much could be said about it.
  - Things are what they are.
  - One point follows another.
  - There are many ways to see this.
  - Each part has its place.
  - Some of it may bear repeating.
  - It all depends on the circumstances.
  - Time will tell, as it tends to.
  - Such cases come up now and then.
  - Various factors play a role here.
  - People may draw their own conclusions.
  - In a sense, this goes without saying.
  - What came before led to what came after.
  - The details are a subject in themselves.
  - Whether that matters is another question.
  - Generally speaking, situations differ.
  - A beginning is usually followed by an end.
  - Certain aspects relate to certain others.
  - Nothing more needs adding on that front.
  - Still, a few further words do no harm.
  - Opinions vary, as opinions often do.
  - Context, naturally, is part of the picture.
  - On one hand there is this, and on the other that.
  - Anyone could think about it at greater length.
  - Broadly, the whole consists of its pieces.
  - Either way, events take their course.
  - Similar remarks might apply elsewhere.
  - Little changes unless something changes.
  - Meanwhile, the rest remains as described.
  - Every topic has more than a single side.
  - Looking back, it happened when it happened.
  - Several considerations spring to mind.
  - For what it is worth, so it goes.
  - Perhaps another day would bring another view.
  - Be that as it may, here we are.
  - Questions of this sort have been asked before.
  - Somewhere a line has to be drawn.
  - Taken together, these are the things mentioned.
  - All in all, that about covers it.
