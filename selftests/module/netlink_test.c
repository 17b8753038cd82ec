// SPDX-License-Identifier: GPL-2.0
#include <netlink/genl/ctrl.h>
#include <netlink/genl/genl.h>
#include <profk/netlink.h>

#include "victim.h"

struct link {
	struct nl_sock *socket;
	int family;
	GString *heard; /* "COMMAND:UID " for each message */
};

static int note(struct nl_msg *message, void *heard)
{
	struct nlmsghdr *header = nlmsg_hdr(message);
	struct nlattr *uid = nlmsg_find_attr(header, GENL_HDRLEN, PROFK_ATTR_UID);

	g_string_append_printf(heard, "%d:%d ", genlmsg_hdr(header)->cmd,
			       uid ? nla_get_s32(uid) : -1);
	return NL_OK;
}

/* The socket is opened as that user, and used as root. */
static struct link connect_as(uid_t uid)
{
	struct link link = { nl_socket_alloc(), 0, g_string_new("") };

	MUST(!seteuid(uid) && !genl_connect(link.socket) && !seteuid(0));
	link.family = genl_ctrl_resolve(link.socket, PROFK_GENL_NAME);
	nl_socket_disable_seq_check(link.socket);
	nl_socket_modify_cb(link.socket, NL_CB_VALID, NL_CB_CUSTOM, note, link.heard);
	return link;
}

/* Sends one attribute, unless its type is 0. Returns libnl's error, positive. */
static int ask(struct link link, int command, int type, int size, uint32_t value)
{
	struct nl_msg *request = nlmsg_alloc();

	genlmsg_put(request, 0, 0, link.family, 0, command == PROFK_CMD_LIST ? NLM_F_DUMP : 0,
		    command, PROFK_GENL_VERSION);
	if (type)
		nla_put(request, type, size, (uint64_t[]){ value });
	MUST(nl_send_auto(link.socket, request) > 0);
	return -nl_recvmsgs_default(link.socket);
}

static const char *listed_for(uid_t uid)
{
	const struct link link = connect_as(uid);

	MUST(!ask(link, PROFK_CMD_LIST, 0, 0, 0));
	return link.heard->str;
}

static void add_a_page(struct victim *victim)
{
	add_pages(victim->writer, 0, 1);
}

TEST_F(module, users_list_and_drop_only_their_own)
{
	struct victim *alices = spawn(.uid = ALICE, .prepare = add_a_page);
	struct victim *bobs = spawn(.uid = BOB);

	EXPECT_STREQ("1:1001 ", listed_for(ALICE));
	EXPECT_STREQ("1:1001 1:1002 ", listed_for(0));
	EXPECT_EQ(NLE_BUSY, ask(connect_as(ALICE), PROFK_CMD_DROP, PROFK_ATTR_ID, 4, alices->id));
	kill(alices->pid, SIGKILL);
	UNTIL(status_of(alices->reader).state == PROFK_STATE_RETAINED);
	EXPECT_EQ(NLE_OBJ_NOTFOUND,
		  ask(connect_as(BOB), PROFK_CMD_DROP, PROFK_ATTR_ID, 4, alices->id));
	EXPECT_EQ(0, ask(connect_as(ALICE), PROFK_CMD_DROP, PROFK_ATTR_ID, 4, alices->id));
	EXPECT_STREQ("", listed_for(ALICE));
	expect_untouched(bobs);
}

TEST_F(module, a_long_list_comes_whole)
{
	const struct profk_create long_path = { 0, -1, (uintptr_t)g_strnfill(PATH_MAX - 1, 'x') };

	for (int i = 0; i < 40; i++) {
		const int handle = ioctl(device(), PROFK_IOC_CREATE, &long_path);

		ASSERT_EQ(0, reserve(handle, 0, 1) || ioctl(handle, PROFK_IOC_FINISH, 0));
	}
	EXPECT_EQ(40 * strlen("1:0 "), strlen(listed_for(0)));
}

static const char *heard_until_unloading(struct link link)
{
	while (!strstr(link.heard->str, "6:-1"))
		MUST(!nl_recvmsgs_default(link.socket));
	return link.heard->str;
}

TEST_F(module, kills_and_ends_are_announced_to_the_owner_and_root)
{
	const struct link alice = connect_as(ALICE), bob = connect_as(BOB), root = connect_as(0);

	ASSERT_EQ(0, ask(alice, PROFK_CMD_WATCH, 0, 0, 0) || ask(bob, PROFK_CMD_WATCH, 0, 0, 0) ||
			     ask(root, PROFK_CMD_WATCH, 0, 0, 0));

	struct victim *victim = spawn(.delay_ms = LONG_MS, .uid = ALICE);

	kill(victim->pid, SIGKILL);
	killed(victim);
	close(device());
	reload();
	EXPECT_STREQ("4:1001 5:1001 6:-1 ", heard_until_unloading(alice));
	EXPECT_STREQ("4:1001 5:1001 6:-1 ", heard_until_unloading(root));
	EXPECT_STREQ("6:-1 ", heard_until_unloading(bob));
}

TEST_F(module, watchers_are_limited_and_leave_with_their_socket)
{
	struct link last;

	for (int i = 0; i < 64; i++)
		ASSERT_EQ(0, ask(last = connect_as(ALICE), PROFK_CMD_WATCH, 0, 0, 0));
	EXPECT_NE(0, ask(connect_as(ALICE), PROFK_CMD_WATCH, 0, 0, 0));
	nl_socket_free(last.socket);
	EXPECT_EQ(0, ask(connect_as(ALICE), PROFK_CMD_WATCH, 0, 0, 0));
}

TEST_F(module, malformed_requests_are_refused)
{
	EXPECT_EQ(NLE_INVAL, ask(connect_as(0), PROFK_CMD_DROP, 0, 0, 0));
	EXPECT_NE(0, ask(connect_as(0), PROFK_CMD_DROP, PROFK_ATTR_ID, 2, 1));
	EXPECT_EQ(NLE_INVAL, ask(connect_as(0), PROFK_CMD_DROP, PROFK_ATTR_ID, 8, 1));
	EXPECT_EQ(NLE_INVAL, ask(connect_as(0), PROFK_CMD_DROP, PROFK_ATTR_PID, 4, 1));
	EXPECT_EQ(NLE_INVAL, ask(connect_as(0), PROFK_CMD_WATCH, PROFK_ATTR_ID, 4, 1));
	EXPECT_EQ(NLE_INVAL, ask(connect_as(0), PROFK_CMD_LIST, PROFK_ATTR_ID, 4, 1));
	EXPECT_EQ(NLE_OPNOTSUPP, ask(connect_as(0), PROFK_CMD_ENDED, 0, 0, 0));
}

TEST_HARNESS_MAIN
