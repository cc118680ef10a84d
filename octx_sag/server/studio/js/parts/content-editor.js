// Edit an item's content as YAML, as `octx-sag knowledge edit` does.

import { post } from "../core/api.js";
import { textarea } from "./forms.js";

export const contentField = (yaml) =>
  textarea("Content", "yaml", { value: yaml, code: true, rows: 18, hint: "YAML. Empty fields may stay empty." });

/** The content that the form's values hold. */
export const editedContent = (values) => post("/studio/content/parse", { text: values.yaml });
