// SPDX-License-Identifier: GPL-2.0
/*
 * /dev/bloodtest_locks: a write takes a lock, and sleeps with it until a signal.
 * A path stands for that inode's lock, and any other word for a mutex. The mutex
 * is freed when its last user has left, so a checkup can race with that.
 */
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/namei.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/string.h>

/* Guards shared and nr_users. */
static DEFINE_MUTEX(users_lock);
static struct mutex *shared;
static unsigned int nr_users;

static void sleep_until_signal(void)
{
	while (!signal_pending(current))
		schedule_timeout_interruptible(MAX_SCHEDULE_TIMEOUT);
}

static int hold_mutex(void)
{
	int err;

	mutex_lock(&users_lock);
	if (!nr_users++) {
		shared = kmalloc(sizeof(*shared), GFP_KERNEL | __GFP_NOFAIL);
		mutex_init(shared);
	}
	mutex_unlock(&users_lock);

	err = mutex_lock_killable(shared);
	if (!err) {
		sleep_until_signal();
		mutex_unlock(shared);
	}

	mutex_lock(&users_lock);
	if (!--nr_users)
		kfree(shared);
	mutex_unlock(&users_lock);
	return err;
}

static int hold_inode(const char *name)
{
	struct path path;
	int err = kern_path(name, LOOKUP_FOLLOW, &path);

	if (err)
		return err;

	inode_lock(d_inode(path.dentry));
	sleep_until_signal();
	inode_unlock(d_inode(path.dentry));
	path_put(&path);
	return 0;
}

static ssize_t locks_write(struct file *file, const char __user *text, size_t size, loff_t *pos)
{
	char *word = memdup_user_nul(text, min_t(size_t, size, PATH_MAX));
	int err;

	if (IS_ERR(word))
		return PTR_ERR(word);

	err = *word == '/' ? hold_inode(strim(word)) : hold_mutex();
	kfree(word);
	return err ?: size;
}

static const struct file_operations locks_fops = {
	.owner = THIS_MODULE,
	.write = locks_write,
};

static struct miscdevice locks = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "bloodtest_locks",
	.fops = &locks_fops,
};
module_misc_device(locks);

MODULE_DESCRIPTION("BloodTest selftest: hold a mutex or an inode's lock");
MODULE_LICENSE("GPL");
