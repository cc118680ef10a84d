"""Use the Studio as a person does: by the words on its pages."""

import base64

from playwright.sync_api import expect


def visit(page, address, title):
    page.goto(f"/#{address}")
    page.reload()
    at(page, title)


def at(page, title):
    expect(page.get_by_role("heading", level=1)).to_have_text(title)


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def follow(page, name):
    page.get_by_role("main").get_by_role("link", name=name, exact=True).first.click()


def in_dialog(page, opener, submit, **fields):
    press(page, opener)
    dialog = page.get_by_role("dialog")
    for label, value in fields.items():
        dialog.get_by_label(label).fill(value)
    press(dialog, submit)
    expect(dialog).to_be_hidden()


def sees(page, text):
    expect(page.get_by_role("main")).to_contain_text(text)


def alerted(page, text):
    expect(page.get_by_role("alert")).to_contain_text(text)


def field(scope, label):
    return scope.get_by_label(label, exact=True)


def second_tab(page, address, title):
    other = page.context.new_page()
    visit(other, address, title)
    return other


def drop(page, *files):
    script = """(files) => {
        const dataTransfer = new DataTransfer();
        for (const [name, data] of files) {
            dataTransfer.items.add(new File([Uint8Array.from(atob(data), (c) => c.charCodeAt(0))], name));
        }
        document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
    }"""
    page.evaluate(script, [[file.name, base64.b64encode(file.read_bytes()).decode()] for file in files])
