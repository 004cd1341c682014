"""What a reader does with an open page."""

import base64


def section(page, name):
    return page.locator(f'[id="{name}"]')


def shown(listing):
    return listing.locator(".item").evaluate_all("items => items.map(item => item.dataset.id)")


def filtered(listing, name, value):
    listing.locator(f'select[name="{name}"]').select_option(value)
    return shown(listing)


def options(listing, name):
    return listing.locator(f'select[name="{name}"] option').all_text_contents()


def unfolded(listing, entry_id):
    entry = listing.locator(f'.item[data-id="{entry_id}"]')
    entry.locator("summary").click()
    return entry


def column(table, number):
    return table.locator(f"td:nth-child({number})").all_text_contents()


def rows_of(table):
    """The cells of each row, by its first."""
    rows = table.locator("tbody tr").evaluate_all("rows => rows.map(row => [...row.cells].map(td => td.textContent))")
    return {name: cells for name, *cells in rows}


def file_behind(link):
    return base64.b64decode(link.get_attribute("href").partition(",")[2]).decode()


def go_back(page, steps=1):
    for _ in range(steps):
        page.evaluate(
            "new Promise(done => { addEventListener('popstate', () => done(), {once: true}); history.back(); })"
        )
