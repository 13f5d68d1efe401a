// SPDX-License-Identifier: GPL-2.0
/*
 * Spins in a BPF program named "first", unloads it, and spins in one named
 * "second" at the same addresses. The process is named after the program that
 * it runs. It then prints "ready" and waits, with the second still loaded.
 */
#define _GNU_SOURCE
#include <err.h>
#include <linux/bpf.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define LENGTH		1000
#define SPIN_CLOCKS	(CLOCKS_PER_SEC / 5)
#define MAX_TRIES	600

struct program {
	int fd;
	uint64_t address;
	uint32_t size;
};

static int bpf(int command, union bpf_attr *attr)
{
	int result = syscall(SYS_bpf, command, attr, sizeof(*attr));

	if (result < 0)
		err(1, "command %d", command);
	return result;
}

static struct program load(const char *name)
{
	static struct bpf_insn code[LENGTH];
	struct program program = {};
	struct bpf_prog_info info = {
		.nr_jited_ksyms = 1,
		.jited_ksyms = (uintptr_t)&program.address,
	};
	union bpf_attr attr;

	code[0] = (struct bpf_insn){ .code = BPF_ALU64 | BPF_MOV | BPF_K, .imm = 1 };
	for (int i = 1; i < LENGTH - 1; i++)
		code[i] = (struct bpf_insn){ .code = BPF_ALU | BPF_DIV | BPF_K, .imm = 3 };
	code[LENGTH - 1] = (struct bpf_insn){ .code = BPF_JMP | BPF_EXIT };

	memset(&attr, 0, sizeof(attr));
	attr.prog_type = BPF_PROG_TYPE_SOCKET_FILTER;
	attr.insns = (uintptr_t)code;
	attr.insn_cnt = LENGTH;
	attr.license = (uintptr_t)"GPL";
	strcpy(attr.prog_name, name);
	program.fd = bpf(BPF_PROG_LOAD, &attr);

	memset(&attr, 0, sizeof(attr));
	attr.info.bpf_fd = program.fd;
	attr.info.info_len = sizeof(info);
	attr.info.info = (uintptr_t)&info;
	bpf(BPF_OBJ_GET_INFO_BY_FD, &attr);
	program.size = info.jited_prog_len;
	if (!program.address || !program.size)
		errx(1, "the program was not compiled, or its address is hidden");
	return program;
}

static void spin(const struct program *program, const char *name)
{
	char packet[64] = {};
	union bpf_attr attr;

	prctl(PR_SET_NAME, name);
	for (clock_t end = clock() + SPIN_CLOCKS; clock() < end;) {
		memset(&attr, 0, sizeof(attr));
		attr.test.prog_fd = program->fd;
		attr.test.data_in = (uintptr_t)packet;
		attr.test.data_size_in = sizeof(packet);
		attr.test.repeat = 1000;
		bpf(BPF_PROG_TEST_RUN, &attr);
	}
	prctl(PR_SET_NAME, "between");
}

/* The JIT starts each program at a slightly different place in its memory. */
static int overlaps(const struct program *a, const struct program *b)
{
	return a->address < b->address + b->size / 2 && b->address < a->address + a->size / 2;
}

int main(void)
{
	struct program first, second;
	int tries = 0;

	/* The JIT gives up a stretch of memory with its last program, and next takes another. */
	load("keeper");
	/* Where each has pages of its own, it takes some turns before places repeat. */
	for (int i = 0; i < 5; i++) {
		close(load("early").fd);
		usleep(100000);
	}
	first = load("first");
	second = first;
	spin(&first, "first");
	/* Its memory is freed after a grace period. */
	do {
		if (++tries > MAX_TRIES)
			errx(1, "the second program never took the place of the first");
		close(second.fd);
		usleep(100000);
		second = load("second");
	} while (!overlaps(&first, &second));
	spin(&second, "second");

	dprintf(STDOUT_FILENO, "ready\n");
	pause();
	return 0;
}
