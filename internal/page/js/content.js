// Prepares a document for its text to be read.
import { allIn } from "./dom.js";
import { DRAWN_AS_PICTURE, drawnText, faceOf } from "./editors.js";
import { isConcealed } from "./sight.js";
import { endReading, reveal } from "./tree.js";

/** Prepares the document to be read as it is drawn, and says what its drawing does not tell. */
export function revealDocument() {
  endReading();
  const concealed = allIn(document, "*").filter((element) => {
    const style = getComputedStyle(element);
    reveal(element, style);
    return isConcealed(element, style);
  });
  const faces = new Set(
    [...document.querySelectorAll("textarea, [role=textbox]")].flatMap((input) => faceOf(input) ?? []),
  );
  const editors = [...faces].flatMap((face) => {
    const { text, pictured } = drawnText(face);
    return text || pictured ? [{ face, text: text || `(${DRAWN_AS_PICTURE})` }] : [];
  });
  return { concealed, editors, isArticle: callsItselfArticle() };
}

/** Reports whether the document tells search engines and social sites that it is an article. */
function callsItselfArticle() {
  const data = [...document.querySelectorAll("script[type='application/ld+json']")];
  const other = /"(QAPage|DiscussionForumPosting|SearchResultsPage|TechArticle|Offer)"/;
  if (
    data.some((script) => other.test(script.textContent ?? "")) ||
    document.querySelector("[itemtype$=QAPage], [itemtype$=ForumPosting]")
  ) {
    return false;
  }
  return (
    !!document.querySelector(`meta:is([property="og:type"], [name="og:type"])[content*=article i], meta[property^="article:"],
      meta:is([name=date i], [name=pubdate i], [name=publishdate i], [name^="DC.date" i], [name=parsely-pub-date]),
      [itemtype$=NewsArticle], [itemtype$="/Article"], [itemtype$=BlogPosting], [itemprop~=articleBody]`) ||
    data.some((script) => /"@type"\s*:\s*\[?\s*"(\w*NewsArticle|Article|BlogPosting)"/.test(script.textContent ?? ""))
  );
}
