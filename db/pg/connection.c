/* connection.c: connecting, reconnecting and listening. */
#include "db/pg/connection.h"

#include <poll.h>

#include "base/alloc.h"
#include "base/text.h"
#include "db/cluster/cluster.h"
#include "db/migrate.h"
#include "db/pg/conninfo.h"

/*
 * JIT compilation takes longer than any of our queries. With keepalives, the server notices a client host that is down,
 * and releases its locks.
 */
static const char session_settings[] = "SET jit = off; SET client_min_messages = error;"
				       "SET default_transaction_isolation = 'read committed';"
				       "SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5;"
				       "SET tcp_keepalives_count = 4";

#define QUERY_CANCELED "57014"
#define INSUFFICIENT_PRIVILEGE "42501"
#define NO_USABLE_SCHEMA "3F000"

static enum error_kind kind_of_state(const char *state)
{
	static const struct {
		const char *prefix;
		enum error_kind kind;
	} kinds[] = {
		{ "08", ERR_TRANSIENT },    /* Connection exception. */
		{ "22", ERR_INPUT },	    /* Data exception. */
		{ "23505", ERR_CONFLICT },  /* Unique violation. */
		{ "23P01", ERR_CONFLICT },  /* Exclusion violation. */
		{ "25006", ERR_TRANSIENT }, /* A standby, as during a failover. */
		{ "40", ERR_TRANSIENT },    /* Deadlock. */
		{ "53", ERR_TRANSIENT },    /* Out of disk, memory or connections. */
		{ "54", ERR_LIMIT },	    /* Too large. */
		{ "55P03", ERR_TRANSIENT }, /* Lock not available. */
		{ "57", ERR_TRANSIENT },    /* Shut down or cancelled. */
		{ "58", ERR_TRANSIENT },    /* I/O error. */
	};
	for (size_t i = 0; i < COUNT_OF(kinds); i++)
		if (text_after(state, kinds[i].prefix))
			return kinds[i].kind;
	return ERR_SYSTEM;
}

/* Takes the first line of libpq's message, since the others are hints. */
static struct error *connection_error(const PGconn *conn, const char *what)
{
	const char *message = PQerrorMessage(conn);
	return error_new(ERR_TRANSIENT, "%s: %.*s", what, (int)strcspn(message, "\n"), message);
}

/* A failed connection has no SQLSTATE. The server gives this reason in a second line. */
static struct error *refusal_to_connect(const PGconn *conn)
{
	if (strstr(PQerrorMessage(conn), "CONNECT privilege"))
		return error_new(ERR_TRANSIENT, "the role \"%s\" needs CONNECT on the database \"%s\"", PQuser(conn),
				 PQdb(conn));
	return connection_error(conn, "cannot reach the database");
}

/* libpq's own errors have no SQLSTATE, so the text is matched. We set no locale, so it is in English. */
static bool ran_out_of_memory(const PGconn *conn)
{
	return strstr(PQerrorMessage(conn), "out of memory") || strstr(PQerrorMessage(conn), "cannot allocate memory");
}

struct error *connection_check(const struct db *db, const PGresult *result)
{
	if (PQresultStatus(result) != PGRES_FATAL_ERROR && PQresultStatus(result) != PGRES_BAD_RESPONSE)
		return NULL;
	const char *state = PQresultErrorField(result, PG_DIAG_SQLSTATE);
	if (!state && db->opts.in_child && ran_out_of_memory(db->conn))
		allocated(NULL);
	if (!state || PQstatus(db->conn) != CONNECTION_OK)
		return connection_error(db->conn, "lost the connection to the database");
	const char *message = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
	if (strcmp(state, QUERY_CANCELED) == 0 && db->opts.query_seconds > 0)
		return error_new(ERR_TRANSIENT, "database: %s (a query's time limit is %g s)", message,
				 db->opts.query_seconds);
	if (text_equal(state, INSUFFICIENT_PRIVILEGE) || text_equal(state, NO_USABLE_SCHEMA))
		return error_new(ERR_SYSTEM,
				 "database: %s (the role \"%s\" needs USAGE and CREATE on the schema, and must own "
				 "perfledger's tables)",
				 message, PQuser(db->conn));
	return error_new(kind_of_state(state), "database: %s", message);
}

static void ignore_notice(void *context UNUSED, const char *message UNUSED)
{
}

static PGconn *open_connection(const char *conninfo)
{
	/* libpq expands the connection string at "dbname", where it overrides the settings before it. */
	const struct {
		const char *keyword, *value;
	} settings[] = {
		{ "connect_timeout", getenv("PGCONNECT_TIMEOUT") ? NULL : "10" },
		{ "keepalives_idle", "10" },
		{ "keepalives_interval", "5" },
		{ "keepalives_count", "4" },
		{ "fallback_application_name", "perfledger" },
		{ "dbname", conninfo },
		{ "client_encoding", "UTF8" },
	};
	const char *keywords[COUNT_OF(settings) + 1] = { 0 }, *values[COUNT_OF(settings) + 1] = { 0 };
	for (size_t i = 0; i < COUNT_OF(settings); i++) {
		keywords[i] = settings[i].keyword;
		values[i] = settings[i].value;
	}
	PGconn *conn = allocated(PQconnectdbParams(keywords, values, true));
	PQsetNoticeProcessor(conn, ignore_notice, NULL);
	return conn;
}

static struct error *run_setup(struct db *db, const char *sql)
{
	PGresult *result = PQexec(db->conn, sql);
	struct error *err = connection_check(db, result);
	PQclear(result);
	return err;
}

static struct error *subscribe(struct db *db)
{
	AUTO_FREE char *sql = xasprintf("LISTEN %s", db->channel);
	db->may_have_missed = true;
	return run_setup(db, sql);
}

static struct error *set_limits(struct db *db)
{
	if (db->opts.query_seconds > 0) {
		AUTO_FREE char *sql = xasprintf("SET statement_timeout = %.0f", db->opts.query_seconds * 1000);
		TRY(run_setup(db, sql));
	}
	if (db->opts.in_child) {
		/* A server on Windows refuses this, and there a killed child's query goes on until its time limit. */
		SCOPED(error) refused = run_setup(db, "SET client_connection_check_interval = '100ms'");
		if (!error_is(refused, ERR_INPUT))
			return TAKE(refused);
	}
	return NULL;
}

static struct error *connect_and_set_up(struct db *db)
{
	db->conn = open_connection(db->cluster ? cluster_conninfo(db->cluster) : db->settings.conninfo);
	if (PQstatus(db->conn) != CONNECTION_OK && db->cluster && !db->opts.in_child) {
		connection_drop(db);
		TRY(cluster_start(db->cluster));
		db->conn = open_connection(cluster_conninfo(db->cluster));
	}
	if (PQstatus(db->conn) != CONNECTION_OK)
		return refusal_to_connect(db->conn);
	TRY(run_setup(db, session_settings));
	TRY(set_limits(db));
	return db->channel ? subscribe(db) : NULL;
}

/* Reads any pending input, since libpq notices only then that the server has closed an idle connection. */
static bool is_alive(PGconn *conn)
{
	struct pollfd socket_poll = { .fd = PQsocket(conn), .events = POLLIN };
	while (PQstatus(conn) == CONNECTION_OK && poll(&socket_poll, 1, 0) > 0)
		if (!PQconsumeInput(conn))
			return false;
	return PQstatus(conn) == CONNECTION_OK;
}

struct error *connection_ready(struct db *db)
{
	if (db->depth)
		return db->conn ? NULL : error_new(ERR_TRANSIENT, "lost the connection to the database");
	if (db->conn && is_alive(db->conn))
		return NULL;
	connection_drop(db);
	struct error *err = connect_and_set_up(db);
	if (err)
		connection_drop(db);
	return err;
}

void connection_drop(struct db *db)
{
	PQfinish(TAKE(db->conn));
}

struct error *db_connect(const struct db_settings *settings, struct db **out)
{
	return db_connect_with(settings, &(struct db_opts){ 0 }, out);
}

struct error *db_connect_with(const struct db_settings *settings, const struct db_opts *opts, struct db **out)
{
	SCOPED(db) db = NEW(struct db);
	db->opts = *opts;
	db->settings = (struct db_settings){ .conninfo = xstrdup(settings->conninfo),
					     .data_dir = xstrdup(settings->data_dir) };
	TRY(settings->conninfo ? conninfo_check(settings->conninfo) : cluster_open(settings->data_dir, &db->cluster));
	TRY(connection_ready(db));
	*out = TAKE(db);
	return NULL;
}

struct error *db_open(const struct db_settings *settings, struct db **out)
{
	SCOPED(db) db = NULL;
	TRY(db_connect(settings, &db));
	TRY(db_migrate(db, NULL));
	*out = TAKE(db);
	return NULL;
}

const struct db_settings *db_settings_of(const struct db *db)
{
	return &db->settings;
}

void db_close(struct db *db)
{
	if (!db)
		return;
	connection_drop(db);
	cluster_free(db->cluster);
	free((char *)db->settings.conninfo);
	free((char *)db->settings.data_dir);
	free(db);
}

struct error *db_listen(struct db *db, const char *channel)
{
	if (text_equal(db->channel, channel))
		return NULL;
	TRY(connection_ready(db));
	db->channel = channel;
	return subscribe(db);
}

static bool take_notifications(struct db *db)
{
	bool any = db->may_have_missed;
	db->may_have_missed = false;
	for (PGnotify *notification; (notification = PQnotifies(db->conn)); any = true)
		PQfreemem(notification);
	return any;
}

struct error *db_wait(struct db *db, double seconds, int wake_fd)
{
	TRY(connection_ready(db));
	if (take_notifications(db))
		return NULL;
	struct pollfd waited[] = { { .fd = PQsocket(db->conn), .events = POLLIN },
				   { .fd = wake_fd, .events = POLLIN } };
	if (poll(waited, COUNT_OF(waited), (int)(MAX(seconds, 0) * 1000)) > 0 && is_alive(db->conn))
		take_notifications(db);
	return NULL;
}
