/* tree_plist.c: Apple's XML property lists, through expat. */
#include <expat.h>

#include "base/text.h"
#include "formats/report/tree.h"

enum { PIECE = 1 << 20 };

struct plist {
	XML_Parser parser;
	struct tree_builder *builder;
	struct error *error;
	struct buffer text;
	struct buffer open; /* 'd' or 'a' for each container. */
	bool in_leaf, has_key, has_root;
};

static uint64_t current_line(const struct plist *p)
{
#if XML_MAJOR_VERSION * 100 + XML_MINOR_VERSION >= 209
	return XML_GetCurrentLineNumber64(p->parser);
#else
	return XML_GetCurrentLineNumber(p->parser);
#endif
}

static void stop_on(struct plist *p, struct error *err)
{
	if (err && !p->error) {
		p->error = error_wrap(err, "line %" PRIu64, current_line(p));
		XML_StopParser(p->parser, XML_FALSE);
	} else {
		error_free(err);
	}
}

static struct error *open_element(struct plist *p, const char *name)
{
	bool in_dict = p->open.size && p->open.data[p->open.size - 1] == 'd', is_key = text_equal(name, "key");
	if (text_equal(name, "plist") && !p->has_root)
		return NULL;
	if (p->in_leaf || is_key != (in_dict && !p->has_key) || (!p->open.size && p->has_root))
		return error_new(ERR_INPUT, "<%.40s> is out of place in a plist", name);
	p->has_key = is_key;
	p->has_root = true;
	p->text.size = 0;
	p->in_leaf = !text_equal(name, "dict") && !text_equal(name, "array");
	if (p->in_leaf)
		return NULL;
	buffer_add_byte(&p->open, (uint8_t)*name);
	return tree_add(p->builder, *name == 'd' ? VALUE_OBJECT : VALUE_LIST, (struct bytes){ 0 }, 0);
}

static struct error *close_leaf(struct plist *p, const char *name)
{
	const char *text = buffer_text(&p->text);
	if (text_equal(name, "key")) {
		tree_key(p->builder, buffer_bytes(&p->text));
		return NULL;
	}
	if (text_equal(name, "string") || text_equal(name, "date") || text_equal(name, "data"))
		return tree_add(p->builder, VALUE_TEXT, buffer_bytes(&p->text), 0);
	if (text_equal(name, "true") || text_equal(name, "false"))
		return tree_add(p->builder, VALUE_BOOL, bytes_of_text(name), *name == 't');
	if (!text_equal(name, "real") && !text_equal(name, "integer"))
		return error_new(ERR_INPUT, "<%.40s> is not part of a plist", name);
	char *end;
	double number = strtod(text, &end);
	if (end == text || end[strspn(end, " \t\r\n")])
		return error_new(ERR_INPUT, "'%.40s' is not a number", text);
	return tree_add(p->builder, VALUE_NUMBER, buffer_bytes(&p->text), number);
}

static struct error *close_element(struct plist *p, const char *name)
{
	if (p->in_leaf) {
		p->in_leaf = false;
		return close_leaf(p, name);
	}
	if (!p->open.size)
		return NULL;
	p->open.size--;
	return p->has_key ? error_new(ERR_INPUT, "a <key> has no value") : tree_close(p->builder);
}

static void on_open(void *context, const char *name, const char **attributes UNUSED)
{
	struct plist *p = context;
	stop_on(p, p->error ? NULL : open_element(p, name));
}

static void on_close(void *context, const char *name)
{
	struct plist *p = context;
	tree_set_line(p->builder, current_line(p));
	stop_on(p, p->error ? NULL : close_element(p, name));
}

static void on_text(void *context, const char *text, int length)
{
	struct plist *p = context;
	if (p->in_leaf)
		buffer_add(&p->text, text, (size_t)length);
}

static void on_doctype(void *context, const char *name UNUSED, const char *system UNUSED, const char *public UNUSED,
		       int has_declarations)
{
	if (has_declarations)
		stop_on(context, error_new(ERR_INPUT, "a plist may not declare entities"));
}

struct error *tree_parse_plist(struct bytes content, struct tree_builder *builder)
{
	struct plist p = { .parser = allocated(XML_ParserCreate(NULL)), .builder = builder };
	XML_SetUserData(p.parser, &p);
	XML_SetElementHandler(p.parser, on_open, on_close);
	XML_SetCharacterDataHandler(p.parser, on_text);
	XML_SetStartDoctypeDeclHandler(p.parser, on_doctype);
	for (size_t at = 0; at < content.size && !p.error; at += PIECE) {
		size_t size = MIN(content.size - at, (size_t)PIECE);
		if (XML_Parse(p.parser, (const char *)content.data + at, (int)size, at + size == content.size) !=
		    XML_STATUS_OK)
			stop_on(&p, error_new(ERR_INPUT, "not an XML plist: %s",
					      XML_ErrorString(XML_GetErrorCode(p.parser))));
	}
	XML_ParserFree(p.parser);
	buffer_clear(&p.text);
	buffer_clear(&p.open);
	return p.error;
}
