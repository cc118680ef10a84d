// The Packages that this tab has uploaded, and has neither installed nor cancelled.

import { href } from "../core/navigation.js";

export const waitingUploads = () => JSON.parse(sessionStorage.getItem("uploads")) ?? [];
const store = (uploads) => sessionStorage.setItem("uploads", JSON.stringify(uploads));

export const addUpload = (upload) => store([...waitingUploads(), upload]);
export const dropUpload = (id) => store(waitingUploads().filter((each) => each.id !== id));

/** `asset` and `digest` say which Installation shows the progress of its indexing. */
export const planHref = ({ id, name, asset, digest }) => href(`/install/${id}`, { name, asset, digest });
