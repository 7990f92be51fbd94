#include "formats/lnt/pages.h"

#include <ctype.h>

#include "base/text.h"
#include "model/suite.h"

/* A stretch of a page. */
struct html {
	const char *start, *end;
};

static struct html whole(const char *page)
{
	return (struct html){ page, page + strlen(page) };
}

/* Moves the start behind the next `mark`. */
static bool skip_past(struct html *html, const char *mark)
{
	const char *found = memmem(html->start, (size_t)(html->end - html->start), mark, strlen(mark));
	if (found)
		html->start = found + strlen(mark);
	return found;
}

/* *inner is what stands between the next `open` and the `close` after it. Moves on behind both. */
static bool take_between(struct html *html, const char *open, const char *close, struct html *inner)
{
	if (!skip_past(html, open))
		return false;
	inner->start = html->start;
	if (!skip_past(html, close))
		return false;
	inner->end = html->start - strlen(close);
	return true;
}

/* Appends the character at `at`, and returns the next. LNT writes no other entities. */
static const char *add_character(const char *at, const char *end, struct buffer *out)
{
	static const struct {
		const char *spelling;
		uint8_t character;
	} entities[] = { { "&amp;", '&' }, { "&lt;", '<' },   { "&gt;", '>' },
			 { "&#34;", '"' }, { "&quot;", '"' }, { "&#39;", '\'' } };
	for (size_t i = 0; *at == '&' && i < COUNT_OF(entities); i++) {
		const char *next = text_after(at, entities[i].spelling);
		if (next && next <= end) {
			buffer_add_byte(out, entities[i].character);
			return next;
		}
	}
	buffer_add_byte(out, (uint8_t)*at);
	return at + 1;
}

/* Without tags, and without the white space around it. */
static const char *plain_text(struct html html, struct arena *arena)
{
	AUTO_BUFFER text = { 0 };
	while (html.start < html.end) {
		if (*html.start != '<')
			html.start = add_character(html.start, html.end, &text);
		else if (!skip_past(&html, ">"))
			break;
	}
	while (text.size && isspace(text.data[text.size - 1]))
		text.size--;
	const char *trimmed = buffer_text(&text);
	while (isspace((unsigned char)*trimmed))
		trimmed++;
	return arena_text(arena, trimmed);
}

bool lnt_page_baseline_names(const char *page, struct names *out)
{
	AUTO_ARENA arena = { 0 };
	struct html rest = whole(page), menu, name;
	if (!take_between(&rest, "Select baseline:", "</ul>", &menu))
		return false;
	while (skip_past(&menu, "/set_baseline/") && take_between(&menu, ">", "</a>", &name))
		names_add(out, plain_text(name, &arena));
	return true;
}

void lnt_orders_clear(struct lnt_orders *orders)
{
	arena_clear(&orders->arena);
	vector_clear(&orders->list);
}

void lnt_page_orders(const char *page, struct lnt_orders *out)
{
	enum { ID, PREVIOUS_ID, NEXT_ID, FIRST_FIELD };
	struct html rest = whole(page), row, cell;
	while (take_between(&rest, "<tr>", "</tr>", &row)) {
		AUTO_ARENA cells = { 0 };
		AUTO_BUFFER name = { 0 };
		int64_t id = 0;
		for (size_t column = ID; take_between(&row, "<td>", "</td>", &cell); column++) {
			const char *text = plain_text(cell, &cells);
			if (column == ID && !text_to_i64(text, &id))
				break;
			if (column >= FIRST_FIELD)
				buffer_printf(&name, "%s%s", column > FIRST_FIELD ? ORDER_SEPARATOR : "", text);
		}
		if (id)
			vector_push(&out->list, { .id = id, .name = arena_text(&out->arena, buffer_text(&name)) });
	}
}

/* `name` is the input's attribute, with its value. */
static const char *input_value(struct html form, const char *name, struct arena *arena)
{
	struct html input, value;
	while (take_between(&form, "<input", ">", &input)) {
		struct html searched = input;
		if (skip_past(&searched, name) && take_between(&input, " value=\"", "\"", &value))
			return plain_text(value, arena);
	}
	return "";
}

struct lnt_baseline lnt_page_baseline(const char *page, struct arena *arena)
{
	struct html rest = whole(page), form;
	if (!take_between(&rest, "<section id=\"baseline\">", "</section>", &form))
		return (struct lnt_baseline){ .name = "", .description = "" };
	return (struct lnt_baseline){ .name = input_value(form, " name=\"name\"", arena),
				      .description = input_value(form, " name=\"description\"", arena) };
}
