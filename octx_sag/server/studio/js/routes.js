// Which page each address shows. A page is `async (query, id) => element`.

import { refusal } from "./core/api.js";
import { carrierVersionPage, newCarrierPage } from "./pages/carrier-editor.js";
import { carrierPage } from "./pages/carrier.js";
import { carriersPage } from "./pages/carriers.js";
import { connectPage } from "./pages/connect.js";
import { documentPage } from "./pages/document.js";
import { draftPage } from "./pages/draft.js";
import { draftsPage } from "./pages/drafts.js";
import { entityPage } from "./pages/entity.js";
import { evaluatePage } from "./pages/evaluate.js";
import { evaluationPage } from "./pages/evaluation.js";
import { installPage } from "./pages/install.js";
import { installationPage } from "./pages/installation.js";
import { installationsPage } from "./pages/installations.js";
import { editItemPage, newItemPage } from "./pages/item-editor.js";
import { itemPage } from "./pages/item.js";
import { knowledgePage } from "./pages/knowledge.js";
import { libraryObjectPage } from "./pages/library-object.js";
import { libraryPage } from "./pages/library.js";
import { linkPage, linkPreviewPage } from "./pages/link.js";
import { linksPage } from "./pages/links.js";
import { planPage } from "./pages/plan.js";
import { publishPage } from "./pages/publish.js";
import { referencePage } from "./pages/reference.js";
import { releaseDiffPage } from "./pages/release-diff.js";
import { searchPage } from "./pages/search.js";
import { newSourcePage } from "./pages/source-new.js";
import { sourcePage } from "./pages/source.js";
import { sourcesPage } from "./pages/sources.js";
import { unsavedPage } from "./pages/unsaved.js";

// The first match counts. `*` stands for an ID.
const ROUTES = {
  "/": searchPage,
  "/install": installPage,
  "/install/*": planPage,
  "/installations": installationsPage,
  "/installations/*": installationPage,
  "/installations/*/document": documentPage,
  "/installations/*/diff": releaseDiffPage,
  "/drafts": draftsPage,
  "/drafts/*": draftPage,
  "/knowledge": knowledgePage,
  "/knowledge/new": newItemPage,
  "/knowledge/*": itemPage,
  "/knowledge/*/edit": editItemPage,
  "/sources": sourcesPage,
  "/sources/new": newSourcePage,
  "/sources/*": sourcePage,
  "/links": linksPage,
  "/links/new": linkPreviewPage,
  "/links/*": linkPage,
  "/library": libraryPage,
  "/library/entities/*": entityPage,
  "/library/*": libraryObjectPage,
  "/carriers": carriersPage,
  "/carriers/new": newCarrierPage,
  "/carriers/evaluations/*": evaluationPage,
  "/carriers/*": carrierPage,
  "/carriers/*/edit": carrierVersionPage,
  "/carriers/*/publish": publishPage,
  "/carriers/*/evaluate": evaluatePage,
  "/unsaved": unsavedPage,
  "/connect": connectPage,
  "/api": referencePage,
};

export async function pageFor(path, query) {
  for (const [pattern, page] of Object.entries(ROUTES)) {
    const match = path.match(`^${pattern.replace("*", "([\\w-]+)")}$`);
    if (match) return page(query, match[1]);
  }
  throw refusal("The Studio has no page at this address.", 404);
}
