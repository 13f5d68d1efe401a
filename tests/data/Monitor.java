// SPDX-License-Identifier: GPL-2.0
// Six threads that work under one monitor; or, with any argument, none.
public class Monitor {
	static long sum;

	static synchronized void work() {
		for (int i = 0; i < 10000; i++)
			sum += i;
	}

	public static void main(String[] arguments) throws InterruptedException {
		for (int i = 0; i < 6 && arguments.length == 0; i++)
			new Thread(() -> { for (;;) work(); }, "worker").start();
		System.out.println("ready");
		Thread.currentThread().join();
	}
}
