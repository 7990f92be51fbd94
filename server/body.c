#include "server/body.h"

#include <fcntl.h>

#include "base/file.h"
#include "base/text.h"

enum { WRITE_BYTES = 256 * 1024, FORM_BUFFER_BYTES = 64 * 1024, MOST_FIELDS = 64, MOST_FIELD_BYTES = 16 * 1024 };
/* A body without a length cannot be refused before it ends. This much past the limit, we hang up instead. */
enum { MOST_EXCESS_BYTES = 64 * 1024 * 1024 };

struct body {
	struct http_request *request;
	const struct http_route *route;
	const char *spool_folder;
	uint64_t received;
	struct error *failure;
	struct buffer
		buffered; /* What is not yet written to the file. After body_attach(), all of an HTTP_BODY_MEMORY. */
	char *path;
	int fd;
	struct MHD_PostProcessor *form;
	struct {
		const char *name; /* NULL before the first. */
		bool to_file;
		uint64_t size;
		struct buffer value;
		size_t count;
	} field;
};

static uint64_t limit_of(const struct http_route *route)
{
	return route->body_limit ?: HTTP_DEFAULT_BODY_LIMIT;
}

static struct error *too_long(const struct http_route *route)
{
	return error_new(ERR_LIMIT, "body: longer than the limit of %" PRIu64 " bytes", limit_of(route));
}

struct error *body_check_length(const struct http_request *request, const struct http_route *route)
{
	const char *length = http_header(request, "Content-Length");
	return length && strtoull(length, NULL, 10) > limit_of(route) ? too_long(route) : NULL;
}

static struct error *write_buffered(struct body *body)
{
	if (!body->path) {
		AUTO_FREE char *path = path_join(body->spool_folder, "upload-XXXXXX");
		body->fd = mkostemp(path, O_CLOEXEC);
		if (body->fd < 0)
			return error_new(ERR_TRANSIENT, "creating a file in %s: %m", body->spool_folder);
		body->path = TAKE(path);
	}
	TRY(file_write_fd(body->fd, body->path, buffer_bytes(&body->buffered)));
	body->buffered.size = 0;
	return NULL;
}

static struct error *add_to_file(struct body *body, const char *data, size_t size)
{
	buffer_add(&body->buffered, data, size);
	body->request->body_size += size;
	return body->buffered.size >= WRITE_BYTES ? write_buffered(body) : NULL;
}

static bool is_file_field(const struct http_route *route, const char *name)
{
	const char *const *field = route->file_fields;
	while (field && *field && strcmp(*field, name) != 0)
		field++;
	return field && *field;
}

static struct error *end_field(struct body *body)
{
	if (!body->field.name || body->field.to_file)
		return NULL;
	const char *value = buffer_text(&body->field.value);
	if (strlen(value) != body->field.value.size || !text_is_utf8(value))
		return error_new(ERR_INPUT, "%s: not UTF-8 text", body->field.name);
	vector_push(&body->request->query, { body->field.name, arena_text(&body->request->arena, value) });
	return NULL;
}

static struct error *begin_field(struct body *body, const char *name)
{
	TRY(end_field(body));
	if (++body->field.count > MOST_FIELDS)
		return error_new(ERR_LIMIT, "body: more than %d form fields", MOST_FIELDS);
	body->field.name = arena_text(&body->request->arena, name);
	body->field.to_file = is_file_field(body->route, name);
	body->field.size = body->field.value.size = 0;
	return NULL;
}

static struct error *add_to_field(struct body *body, const char *name, const char *data, uint64_t offset, size_t size)
{
	/* A field's first piece may be empty, so that offset 0 comes twice. */
	if (offset == 0 && (body->field.size > 0 || !text_equal(name, body->field.name)))
		TRY(begin_field(body, name));
	if (body->field.to_file && size > 0 && body->field.size != body->request->body_size)
		return error_new(ERR_INPUT, "%s: the form already holds a file", name);
	body->field.size += size;
	if (body->field.to_file)
		return add_to_file(body, data, size);
	if (body->field.size > MOST_FIELD_BYTES)
		return error_new(ERR_LIMIT, "%s: longer than the limit of %d bytes", name, MOST_FIELD_BYTES);
	buffer_add(&body->field.value, data, size);
	return NULL;
}

static enum MHD_Result on_form_piece(void *context, enum MHD_ValueKind kind UNUSED, const char *name,
				     const char *file_name UNUSED, const char *content_type UNUSED,
				     const char *encoding UNUSED, const char *data, uint64_t offset, size_t size)
{
	struct body *body = context;
	if (!body->failure)
		body->failure = add_to_field(body, name ?: "", data, offset, size);
	return body->failure ? MHD_NO : MHD_YES;
}

struct body *body_new(struct MHD_Connection *connection, struct http_request *request, const struct http_route *route,
		      const char *spool_folder)
{
	struct body *body = NEW(struct body);
	*body = (struct body){ .request = request, .route = route, .spool_folder = spool_folder, .fd = -1 };
	/* NULL if the content type is not a form's. The whole body then counts as the file. */
	if (route->body == HTTP_BODY_FORM)
		body->form = MHD_create_post_processor(connection, FORM_BUFFER_BYTES, on_form_piece, body);
	return body;
}

static void note_malformed_form(struct body *body)
{
	if (!body->failure)
		body->failure = error_new(ERR_INPUT, "%s: the form is cut short or not percent-encoded",
					  body->field.name ?: "body");
}

bool body_add(struct body *body, const char *data, size_t size)
{
	body->received += size;
	if (body->failure)
		return body->received <= limit_of(body->route) + MOST_EXCESS_BYTES;

	if (body->received > limit_of(body->route))
		body->failure = too_long(body->route);
	else if (!body->form)
		body->failure = add_to_file(body, data, size);
	else if (MHD_post_process(body->form, data, size) != MHD_YES)
		note_malformed_form(body);
	return true;
}

struct error *body_finish(struct body *body)
{
	/* This delivers the last field, and is the only sign of a form that was cut short. */
	struct MHD_PostProcessor *form = TAKE(body->form);
	if (form && MHD_destroy_post_processor(form) != MHD_YES && body->received > 0)
		note_malformed_form(body);
	TRY(TAKE(body->failure));
	if (body->route->body == HTTP_BODY_MEMORY && !body->path)
		return NULL;
	TRY(end_field(body));
	TRY(write_buffered(body));
	buffer_clear(&body->buffered);
	return NULL;
}

struct error *body_attach(struct body *body)
{
	if (body->route->body != HTTP_BODY_MEMORY) {
		body->request->body_path = body->path;
		return NULL;
	}
	if (body->path)
		TRY(file_read(body->path, limit_of(body->route), &body->buffered));
	body->request->body = buffer_bytes(&body->buffered);
	return NULL;
}

void body_free(struct body *body)
{
	if (!body)
		return;
	if (body->form)
		MHD_destroy_post_processor(body->form);
	if (body->path) {
		close(body->fd);
		unlink(body->path);
	}
	free(body->path);
	buffer_clear(&body->buffered);
	buffer_clear(&body->field.value);
	error_free(body->failure);
	free(body);
}
