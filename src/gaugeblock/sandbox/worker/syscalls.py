"""The Linux system calls that a fork can make, with their numbers on x86-64 and on ARM64."""

Numbers = tuple[int, int | None]

ALLOWED: dict[str, Numbers] = {
    # Memory
    "brk": (12, 214),
    "madvise": (28, 233),
    "mmap": (9, 222),
    "mprotect": (10, 226),
    "mremap": (25, 216),
    "munmap": (11, 215),
    # Files that are already open
    "close": (3, 57),
    "close_range": (436, 436),
    "dup": (32, 23),
    "dup2": (33, None),
    "dup3": (292, 24),
    "fdatasync": (75, 83),
    "fstat": (5, 80),
    "fsync": (74, 82),
    "ftruncate": (77, 46),
    "getdents64": (217, 61),
    "lseek": (8, 62),
    "pread64": (17, 67),
    "pwrite64": (18, 68),
    "read": (0, 63),
    "readv": (19, 65),
    "write": (1, 64),
    "writev": (20, 66),
    # Paths: Landlock decides which can be changed
    "access": (21, None),
    "chdir": (80, 49),
    "faccessat": (269, 48),
    "faccessat2": (439, 439),
    "getcwd": (79, 17),
    "lstat": (6, None),
    "mkdir": (83, None),
    "mkdirat": (258, 34),
    "newfstatat": (262, 79),
    "readlink": (89, None),
    "readlinkat": (267, 78),
    "rename": (82, None),
    "renameat": (264, 38),
    "rmdir": (84, None),
    "stat": (4, None),
    "statx": (332, 291),
    "unlink": (87, None),
    "unlinkat": (263, 35),
    # Its own signals and timers
    "alarm": (37, None),
    "getitimer": (36, 102),
    "rt_sigaction": (13, 134),
    "rt_sigprocmask": (14, 135),
    "rt_sigreturn": (15, 139),
    "setitimer": (38, 103),
    "sigaltstack": (131, 132),
    # Facts about itself and the machine
    "clock_getres": (229, 114),
    "clock_gettime": (228, 113),
    "getegid": (108, 177),
    "geteuid": (107, 175),
    "getgid": (104, 176),
    "getpid": (39, 172),
    "getrandom": (318, 278),
    "getrusage": (98, 165),
    "gettid": (186, 178),
    "gettimeofday": (96, 169),
    "getuid": (102, 174),
    "sched_getaffinity": (204, 123),
    "times": (100, 153),
    "uname": (63, 160),
    # Yielding and leaving
    "exit": (60, 93),
    "exit_group": (231, 94),
    "sched_yield": (24, 124),
}

# With one thread and no peers, there is nothing to wait for.
WAITING: dict[str, Numbers] = {
    "clock_nanosleep": (230, 115),
    "epoll_pwait": (281, 22),
    "epoll_wait": (232, None),
    "nanosleep": (35, 101),
    "pause": (34, None),
    "poll": (7, None),
    "ppoll": (271, 73),
    "pselect6": (270, 72),
    "rt_sigsuspend": (130, 133),
    "rt_sigtimedwait": (128, 137),
    "select": (23, None),
}

# The filter looks at the arguments of these.
CONDITIONAL: dict[str, Numbers] = {
    "fcntl": (72, 25),
    "futex": (202, 98),
    "open": (2, None),
    "openat": (257, 56),
    "prlimit64": (302, 261),
}

# What would take an offline command past Landlock, or out of the process group that is ended.
BEYOND_A_FOLDER: dict[str, Numbers] = {
    "socket": (41, 198),
    "io_uring_setup": (425, 425),
    "setsid": (112, 157),
    "setpgid": (109, 154),
    "truncate": (76, 45),
    "chmod": (90, None),
    "fchmodat": (268, 53),
    "fchmodat2": (452, 452),
    "chown": (92, None),
    "lchown": (94, None),
    "fchownat": (260, 54),
    "keyctl": (250, 219),
}
SOCKETPAIR = (53, 199)
